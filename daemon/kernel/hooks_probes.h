// SPDX-License-Identifier: Apache-2.0
// The kprobes from which the watches run on a preemptible kernel. bpf/probes.c says why.
#pragma once

#include <optional>

#include "bpf/watches.h"
#include "daemon/base/result.h"
#include "daemon/kernel/hooks_pins.h"

struct bpf_program;
struct kw_hooks;

namespace keywall {

// If the program is one.
std::optional<kw_watch> watch_of(const bpf_program &program);

// Whether the program is loaded when the watches run from probes, or when they don't.
bool is_needed(const kw_hooks &hooks, const bpf_program &program, bool by_probes);

// Call it from the thread that gave the canary, with kw_note_probe attached.
Result<> attach_probes(kw_hooks &hooks, const bpf_program &watch, NamedLinks &links);

} // namespace keywall
