// SPDX-License-Identifier: Apache-2.0
// What the hooks are for: each route round the keys, its hooks, and the trial that shows it closed.
#pragma once

#include <cstdint>
#include <vector>

#include "daemon/kernel/hooks_trial.h"

struct bpf_program;

namespace keywall {

struct Route {
    const char *name;
    // KW_GUARD() bits that are open unless the trial passes. With none, no policy can be enforced
    // at all without these hooks.
    std::uint32_t guards;
    // All that serve on some kernel. Those that fit this one are attached.
    std::vector<const bpf_program *> hooks;
    TrialSteps trial;
};

std::vector<Route> routes_of(const kw_hooks &hooks, bool by_probes);

} // namespace keywall
