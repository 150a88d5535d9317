// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks_load.h"

#include <sys/random.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <span>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/kernel/hooks_probes.h"
#include "daemon/kernel/hooks_routes.h"
#include "daemon/kernel/hooks_skeleton.h"
#include "daemon/kernel/hooks_targets.h"
#include "daemon/kernel/preemption.h"

namespace keywall {
namespace {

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

// Why a preemptible kernel could skip a check even from a probe, or null.
const char *obstacle_to_probes(const KernelTypes &kernel)
{
    if (kernel_is_real_time())
        return "a real-time kernel can skip a hook or put off its kill";
    // As on Linux 6.1, where a task that is preempted in a lookup makes the next one fail.
    if (kernel.has_variable("bpf_task_storage_busy") &&
        !kernel.has_function("bpf_task_storage_get_recur"))
        return "this kernel can skip any hook unless debugfs shows its preemption as voluntary";
    return nullptr;
}

class Loader {
public:
    Loader(const HookPins &pins, KernelTypes kernel) : pins_(pins), kernel_(std::move(kernel))
    {
        if (kernel_may_preempt()) {
            obstacle_ = obstacle_to_probes(kernel_);
            by_probes_ = obstacle_ == nullptr;
        }
    }

    Result<> load();
    Result<> attach();
    Result<LoadedHooks> prove();

private:
    Result<> load_once();
    void attach_watches();
    [[nodiscard]] bool is_wanted(const bpf_program &program) const;
    [[nodiscard]] std::string cause_of(const Route &route, const Error &outcome) const;

    const HookPins &pins_;
    KernelTypes kernel_;
    const char *obstacle_ = nullptr;
    bool by_probes_ = false;
    std::map<std::string, std::string> left_out_; // Why, by the hook's name.
    LoadedHooks loaded_;
};

bool Loader::is_wanted(const bpf_program &program) const
{
    return is_needed(*loaded_.skeleton, program, by_probes_) &&
           !left_out_.contains(bpf_program__name(&program));
}

// One program that the verifier refuses fails the whole load. It is left out of the next.
Result<> Loader::load_once()
{
    loaded_.skeleton.reset(kw_hooks::open(), kw_hooks::destroy);
    if (!loaded_.skeleton)
        return fail_errno("can't open the hooks");
    kw_hooks &hooks = *loaded_.skeleton;
    std::uint64_t canary = 0;
    if (getrandom(&canary, sizeof(canary), GRND_INSECURE) != sizeof(canary))
        return fail_errno("getrandom");
    hooks.rodata->canary = canary;
    if (auto shared = pins_.share_maps(*hooks.skeleton); !shared)
        return shared;

    std::map<std::string, std::unique_ptr<char[]>> logs;
    for (const bpf_prog_skeleton &entry : programs_of(hooks)) {
        bpf_program &program = **entry.prog;
        if (const auto fits = is_wanted(program) ? kernel_.check(*hooks.obj, program) : Result<>();
            !fits)
            left_out_[entry.name] = fits.error().message;
        bpf_program__set_autoload(&program,
                                  is_wanted(program) && !(by_probes_ && watch_of(program)));
        // Only a refusal writes there, so the pages cost nothing.
        char *log = (logs[entry.name] = std::make_unique_for_overwrite<char[]>(log_size)).get();
        log[0] = '\0';
        bpf_program__set_log_buf(&program, log, log_size);
    }
    if (kw_hooks::load(&hooks) == 0)
        return {};
    const Failure failure = fail_errno("can't load the hooks, which need root and Linux 6.1 or "
                                       "later with CONFIG_BPF_LSM");
    for (const auto &[name, log] : logs) {
        if (log[0] != '\0')
            left_out_[name] = fmt::format("the kernel refuses {}: {}", name, reason_in(log.get()));
    }
    return failure;
}

Result<> Loader::load()
{
    for (;;) {
        const size_t before = left_out_.size();
        if (auto loaded = load_once(); loaded || left_out_.size() == before)
            return loaded;
    }
}

void Loader::attach_watches()
{
    kw_hooks &hooks = *loaded_.skeleton;
    std::string missing;
    for (const char *part : {"kw_idle", "kw_note_probe", "kw_run_watch"}) {
        if (left_out_.contains(part))
            missing = left_out_[part];
    }
    for (const bpf_prog_skeleton &entry : programs_of(hooks)) {
        if (!watch_of(**entry.prog) || !is_wanted(**entry.prog))
            continue;
        if (!missing.empty())
            left_out_[entry.name] = missing;
        else if (const auto made = attach_probes(hooks, **entry.prog, loaded_.probes); !made)
            left_out_[entry.name] = made.error().message;
    }
    bpf_link__destroy(std::exchange(hooks.links.kw_note_probe, nullptr));
}

Result<> Loader::attach()
{
    kw_hooks &hooks = *loaded_.skeleton;
    for (const bpf_prog_skeleton &entry : programs_of(hooks)) {
        if (!bpf_program__autoload(*entry.prog) || *entry.prog == hooks.progs.kw_idle)
            continue;
        *entry.link = bpf_program__attach(*entry.prog);
        if (!*entry.link)
            left_out_[entry.name] =
                fail_errno("can't attach to {}", target_of(**entry.prog)).value().message;
    }
    if (left_out_.contains("kw_call"))
        return fail("the hooks can't take the monitor's calls: {}", left_out_["kw_call"]);
    // Without "bpf" in lsm=, the programs load and attach but are never called.
    if (!give_canary(hooks))
        return inactive_lsm();
    if (by_probes_)
        attach_watches();
    return {};
}

std::string Loader::cause_of(const Route &route, const Error &outcome) const
{
    std::vector<std::string> causes;
    const auto add = [&](const std::string &cause) {
        if (std::ranges::find(causes, cause) == causes.end())
            causes.push_back(cause);
    };
    for (const bpf_program *hook : route.hooks) {
        if (const auto found = left_out_.find(bpf_program__name(hook)); found != left_out_.end())
            add(found->second);
        else if (is_wanted(*hook))
            add(outcome.message);
    }
    return join(causes, "; ");
}

Result<LoadedHooks> Loader::prove()
{
    kw_hooks &hooks = *loaded_.skeleton;
    const std::vector<Route> routes = routes_of(hooks, by_probes_);
    std::vector<TrialSteps> trials(routes.size());
    std::ranges::transform(routes, trials.begin(), &Route::trial);
    const auto outcomes = run_trials(hooks, trials);
    if (!outcomes)
        return fail(outcomes.error());
    bpf_link__destroy(std::exchange(hooks.links.kw_count_call, nullptr));

    for (size_t i = 0; i < routes.size(); i++) {
        const Route &route = routes[i];
        if (obstacle_)
            loaded_.open_guards |= route.guards;
        if ((*outcomes)[i])
            continue;
        const std::string cause = cause_of(route, (*outcomes)[i].error());
        if (route.guards == 0)
            return fail("the hooks can't follow {}: {}", route.name, cause);
        loaded_.open_guards |= route.guards;
        loaded_.failures.push_back(fmt::format("the hooks don't cover {}, which opens {}: {}",
                                               route.name, guard_names(route.guards), cause));
    }
    if (obstacle_) {
        loaded_.open_guards |= KW_GUARD_BIT(NEW_THREADS) | KW_GUARD_BIT(EXIT_WRITES);
        loaded_.failures.push_back(
            fmt::format("{}, which opens every guard that the hooks hold", obstacle_));
    }

    volatile kw_trial &trial = hooks.bss->kw_trial;
    trial.task = 0;
    trial.open_guards = loaded_.open_guards;
    trial.finished = 1;
    return loaded_;
}

} // namespace

Result<LoadedHooks> load_hooks(const HookPins &pins)
{
    libbpf_set_print(print_warning);
    return KernelTypes::load().and_then([&](const KernelTypes &kernel) {
        Loader loader(pins, kernel);
        return loader.load()
            .and_then([&] {
                // A hook that can't attach is often one that this kernel doesn't need.
                libbpf_set_print(nullptr);
                auto attached = loader.attach();
                libbpf_set_print(print_warning);
                return attached;
            })
            .and_then([&] { return loader.prove(); });
    });
}

} // namespace keywall
