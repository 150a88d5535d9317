// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks_load.h"

#include <sys/random.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <span>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/kernel/hooks_routes.h"
#include "daemon/kernel/hooks_skeleton.h"
#include "daemon/kernel/hooks_targets.h"
#include "daemon/kernel/preemption.h"

namespace keywall {
namespace {

// Why a hook is not attached, by its name.
using LeftOut = std::map<std::string, std::string>;

constexpr size_t log_size = 4 << 20;

// Warnings say what libbpf was doing. The rest is chatter.
__attribute__((format(printf, 2, 0))) int print_warning(libbpf_print_level level,
                                                        const char *format, va_list arguments)
{
    return level == LIBBPF_WARN ? std::vfprintf(stderr, format, arguments) : 0;
}

Failure inactive_lsm()
{
    const auto active = read_file("/sys/kernel/security/lsm", 4096);
    return fail("the kernel does not run BPF security hooks; boot it with lsm={},bpf",
                active ? trim(*active) : "(the list in /sys/kernel/security/lsm)");
}

std::span<bpf_prog_skeleton> programs_of(const kw_hooks &hooks)
{
    return {hooks.skeleton->progs, static_cast<size_t>(hooks.skeleton->prog_cnt)};
}

// The verifier's log ends with its reason, and then with statistics.
std::string_view reason_in(std::string_view log)
{
    log = trim(log.substr(0, log.rfind("\nprocessed ")));
    return log.substr(log.rfind('\n') + 1);
}

// One program that the verifier refuses fails the whole load. It is then added to "left_out".
Result<std::shared_ptr<kw_hooks>> load_once(const HookPins &pins, const KernelTypes &kernel,
                                            LeftOut &left_out)
{
    const std::shared_ptr<kw_hooks> hooks(kw_hooks::open(), kw_hooks::destroy);
    if (!hooks)
        return fail_errno("can't open the hooks");
    std::uint64_t canary = 0;
    if (getrandom(&canary, sizeof(canary), GRND_INSECURE) != sizeof(canary))
        return fail_errno("getrandom");
    hooks->rodata->canary = canary;
    if (auto shared = pins.share_maps(*hooks->skeleton); !shared)
        return fail(shared.error());

    std::map<std::string, std::unique_ptr<char[]>> logs;
    for (const bpf_prog_skeleton &entry : programs_of(*hooks)) {
        if (const auto fits = kernel.check(*hooks->obj, **entry.prog); !fits)
            left_out.emplace(entry.name, fits.error().message);
        bpf_program__set_autoload(*entry.prog, !left_out.contains(entry.name));
        // Only a refusal writes there, so the pages cost nothing.
        char *log = (logs[entry.name] = std::make_unique_for_overwrite<char[]>(log_size)).get();
        log[0] = '\0';
        bpf_program__set_log_buf(*entry.prog, log, log_size);
    }
    if (kw_hooks::load(hooks.get()) == 0)
        return hooks;
    const Failure failure = fail_errno("can't load the hooks, which need root and Linux 6.1 or "
                                       "later with CONFIG_BPF_LSM");
    for (const auto &[name, log] : logs) {
        if (log[0] != '\0')
            left_out[name] = fmt::format("the kernel refuses {}: {}", name, reason_in(log.get()));
    }
    return failure;
}

Result<std::shared_ptr<kw_hooks>> load_what_fits(const HookPins &pins, const KernelTypes &kernel,
                                                 LeftOut &left_out)
{
    for (;;) {
        const size_t before = left_out.size();
        auto hooks = load_once(pins, kernel, left_out);
        if (hooks || left_out.size() == before)
            return hooks;
    }
}

void attach_each(kw_hooks &hooks, LeftOut &left_out)
{
    for (const bpf_prog_skeleton &entry : programs_of(hooks)) {
        if (left_out.contains(entry.name))
            continue;
        *entry.link = bpf_program__attach(*entry.prog);
        if (!*entry.link)
            left_out[entry.name] =
                fail_errno("can't attach to {}", target_of(**entry.prog)).value().message;
    }
}

// The kernel skips a tracing program while another task is preempted inside it on the same CPU.
// Linux 6.1 then fails the lookup of a task's record too, in any hook.
bool can_be_skipped(const bpf_program &hook, bool lookups_fail)
{
    const bpf_attach_type how = bpf_program__expected_attach_type(&hook);
    return lookups_fail || how == BPF_TRACE_FENTRY || how == BPF_TRACE_FEXIT;
}

std::string guard_names(std::uint32_t guards)
{
    std::vector<std::string> names;
#define ADD_NAME(number, symbol, name)                                                             \
    if ((guards & KW_GUARD(number)) != 0)                                                          \
        names.emplace_back(name);
    KW_GUARDS(ADD_NAME)
#undef ADD_NAME
    return join(names, ", ");
}

// A hook that was left out explains a failed trial better than the trial can.
std::string cause_of(const Route &route, const Error &outcome, const LeftOut &left_out)
{
    std::vector<std::string> causes;
    for (const bpf_program *hook : route.hooks) {
        if (const auto found = left_out.find(bpf_program__name(hook)); found != left_out.end())
            causes.push_back(found->second);
    }
    return causes.empty() ? outcome.message : join(causes, "; ");
}

Result<LoadedHooks> prove(const std::shared_ptr<kw_hooks> &hooks, const KernelTypes &kernel,
                          const LeftOut &left_out)
{
    const std::vector<Route> routes = routes_of(*hooks);
    std::vector<TrialSteps> trials(routes.size());
    std::ranges::transform(routes, trials.begin(), &Route::trial);
    const auto outcomes = run_trials(*hooks, trials);
    if (!outcomes)
        return fail(outcomes.error());

    const bool preempts = kernel_may_preempt();
    const bool lookups_fail = preempts && kernel.has_variable("bpf_task_storage_busy") &&
                              !kernel.has_function("bpf_task_storage_get_recur");
    LoadedHooks loaded{hooks};
    std::uint32_t skippable = 0;
    for (size_t i = 0; i < routes.size(); i++) {
        const Route &route = routes[i];
        for (const bpf_program *hook : route.hooks) {
            if (preempts && bpf_program__autoload(hook) && can_be_skipped(*hook, lookups_fail))
                skippable |= route.guards;
        }
        if ((*outcomes)[i])
            continue;
        const std::string cause = cause_of(route, (*outcomes)[i].error(), left_out);
        if (route.guards == 0)
            return fail("the hooks can't follow {}: {}", route.name, cause);
        loaded.open_guards |= route.guards;
        loaded.failures.push_back(fmt::format("the hooks don't cover {}, which opens {}: {}",
                                              route.name, guard_names(route.guards), cause));
    }
    if (skippable != 0) {
        loaded.open_guards |= skippable;
        loaded.failures.push_back(
            fmt::format("this kernel may preempt a hook and then skip it, which opens {}",
                        guard_names(skippable)));
    }
    return loaded;
}

} // namespace

Result<LoadedHooks> load_hooks(const HookPins &pins)
{
    libbpf_set_print(print_warning);
    const auto kernel = KernelTypes::load();
    if (!kernel)
        return fail(kernel.error());
    LeftOut left_out;
    const auto skeleton = load_what_fits(pins, *kernel, left_out);
    if (!skeleton)
        return fail(skeleton.error());
    kw_hooks &hooks = **skeleton;
    attach_each(hooks, left_out);
    if (const auto calls = left_out.find("kw_call"); calls != left_out.end())
        return fail("the hooks can't take the monitor's calls: {}", calls->second);
    // Without "bpf" in lsm=, the programs load and attach but are never called.
    if (!give_canary(hooks))
        return inactive_lsm();

    auto loaded = prove(*skeleton, *kernel, left_out);
    if (!loaded)
        return loaded;
    bpf_link__destroy(std::exchange(hooks.links.kw_count_call, nullptr));
    volatile kw_trial &trial = hooks.bss->kw_trial;
    trial.task = 0;
    trial.open_guards = loaded->open_guards;
    trial.finished = 1;
    return loaded;
}

} // namespace keywall
