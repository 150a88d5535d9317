// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks_probes.h"

#include <algorithm>
#include <array>

#include "daemon/kernel/hooks_skeleton.h"
#include "daemon/kernel/hooks_targets.h"

namespace keywall {
namespace {

#define NAME(watch) std::string_view(#watch),
constexpr std::array watches{KW_WATCHES(NAME)};
constexpr std::array common_watches{KW_COMMON_WATCHES(NAME)};

} // namespace

std::optional<kw_watch> watch_of(const bpf_program &program)
{
    const auto *found = std::find(watches.begin(), watches.end(), bpf_program__name(&program));
    if (found == watches.end())
        return std::nullopt;
    return static_cast<kw_watch>(found - watches.begin());
}

bool is_needed(const kw_hooks &hooks, const bpf_program &program, bool by_probes)
{
    const auto &all = hooks.progs;
    if (&program == all.kw_idle || &program == all.kw_note_probe || &program == all.kw_run_watch)
        return by_probes;
    if (&program == all.kw_remap)
        return !by_probes;
    const auto watch = watch_of(program);
    return !watch || by_probes || *watch < common_watches.size();
}

Result<> attach_probes(kw_hooks &hooks, const bpf_program &watch, NamedLinks &links)
{
    const std::string function(target_of(watch));
    volatile __u64 &address = hooks.bss->kw_last_probe;
    address = 0;
    NamedLinks pair;
    for (const char *suffix : {"_1", "_2"}) {
        bpf_link *link = bpf_program__attach_kprobe(hooks.progs.kw_idle, false, function.c_str());
        if (!link)
            return fail_errno("can't put a kprobe on {}", function);
        pair[bpf_program__name(&watch) + std::string(suffix)] = {link, bpf_link__destroy};
    }
    if (address == 0)
        return fail("can't find the kprobe on {}", function);
    hooks.bss->kw_probes[*watch_of(watch)] = address;
    links.merge(pair);
    return {};
}

} // namespace keywall
