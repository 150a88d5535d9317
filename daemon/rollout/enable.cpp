// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <chrono>
#include <thread>

#include "daemon/base/architecture.h"
#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/keys/warnings.h"
#include "daemon/policy/policy_files.h"
#include "daemon/rollout/keys.h"
#include "daemon/rollout/plan.h"
#include "daemon/rollout/rollout.h"
#include "daemon/rollout/settled.h"
#include "daemon/rollout/switches.h"
#include "daemon/service/off_switch.h"
#include "daemon/systemd/manager.h"

namespace keywall::rollout {
namespace {

// systemd calls a simple service active before it has run at all.
constexpr std::chrono::seconds settling_time(2);

std::timespec now()
{
    std::timespec time{};
    (void)std::timespec_get(&time, TIME_UTC);
    return time;
}

Result<systemd::UnitState> restart_and_settle(const std::string &unit)
{
    const auto started = systemd::restart(unit).and_then([&] { return systemd::state_of(unit); });
    if (!started)
        return fail(started.error());
    std::this_thread::sleep_for(settling_time);
    auto settled = systemd::state_of(unit);
    if (!settled)
        return settled;
    // A oneshot unit is done when its start is.
    const bool has_finished = started->activity == "inactive" && started->main_pid == 0;
    if (!has_finished &&
        (settled->activity != "active" || settled->invocation != started->invocation))
        return fail("it started, and stopped again");
    return settled;
}

Result<> list_due(const std::string &unit, Outcome &outcome)
{
    return systemd::started_units(unit).map([&](const std::vector<std::string> &instances) {
        if (instances.empty())
            outcome.units.push_back({unit});
        for (const std::string &instance : instances)
            outcome.units.push_back({.unit = instance, .is_due = true});
    });
}

class Enabling {
public:
    Enabling(std::string name, Plan plan, Switches before, EnableOptions options, Outcome &outcome)
        : name_(std::move(name)), plan_(std::move(plan)), before_(std::move(before)),
          options_(options), outcome_(outcome)
    {
    }

    Result<> run()
    {
        options_.progress(fmt::format("putting policy {} in force", quote(name_)));
        const Switches wanted{false, options_.audit, plan_.drop_ins};
        auto done =
            write_switches(name_, wanted)
                .and_then([&] { return install(); })
                .and_then(systemd::reload_units)
                .and_then([&] { return put_in_force(name_, outcome_.errors, outcome_.notes); });
        if (!done)
            return done;
        is_in_force_ = true;
        for (const auto &[unit, text] : plan_.drop_ins) {
            outcome_.drop_ins.push_back(drop_in_file(name_, unit));
            if (auto restarted = options_.no_restart ? list_due(unit, outcome_) : restart_all(unit);
                !restarted)
                return restarted;
        }
        const auto has_keys = [](const UnitOutcome &unit) { return !unit.protection.keys.empty(); };
        if (!restarted_.empty() && wants_keys() && std::ranges::none_of(outcome_.units, has_keys))
            return fail("no process runs in {}, so no key is in a domain; see \"keywall discover\" "
                        "for the unit that the server runs in",
                        join(restarted_, " or "));
        for (const auto &[unit, text] : before_.drop_ins) {
            if (!plan_.drop_ins.contains(unit))
                outcome_.notes.push_back(unit + " has left the policy from its next start on");
        }
        return {};
    }

    // The services come back: under the policy if it was enabled and they can, or else without.
    void roll_back()
    {
        options_.progress("that failed; rolling back");
        outcome_.was_rolled_back = true;
        outcome_.drop_ins.clear();
        outcome_.units.clear();
        outcome_.notes.clear();
        Result<> done;
        // A new policy would come into force at the next boot, and find no drop-ins.
        const bool would_strand = !was_enabled() && !plan_.drop_ins.empty();
        if (!is_in_force_ && !would_strand) {
            done = write_switches(name_, before_).and_then(systemd::reload_units);
            if (before_.is_disabled)
                done = done.and_then([&] { return lift({name_}); });
            say(done, "rolled back: no service was restarted");
        } else if (was_enabled() && restore()) {
            say(done,
                fmt::format(
                    "rolled back: policy {} has its old drop-ins{}, but its file's present text",
                    quote(name_), before_.is_audited ? " and audit mode" : ""));
        } else {
            say(withdraw(), fmt::format("rolled back: policy {} is now disabled, and its services "
                                        "run without it",
                                        quote(name_)));
        }
    }

private:
    bool wants_keys() const { return policy::tls_domain_of(plan_.loaded.grant) != nullptr; }

    Result<> install() const
    {
        return plan_.is_installed ? Result<>()
                                  : replace_file(outcome_.installed, plan_.loaded.text, 0644);
    }

    bool was_enabled() const { return !before_.is_disabled && !before_.drop_ins.empty(); }

    Result<> restart_all(const std::string &unit)
    {
        const auto instances = systemd::started_units(unit);
        if (!instances)
            return fail(instances.error());
        if (instances->empty())
            outcome_.units.push_back({unit});
        for (const std::string &instance : *instances) {
            const std::timespec since = now();
            const auto state = systemd::state_of(instance);
            const auto protection = restart_protected(instance, since);
            // A rollback would take the policy from the healthy units, and not help this one.
            if (!protection && was_enabled() && state && state->activity == "failed") {
                outcome_.notes.push_back(fmt::format("{} had failed, and still does: {}", instance,
                                                     protection.error().message));
                continue;
            }
            restarted_.push_back(instance);
            if (!protection) {
                for (const std::string &line : systemd::last_words(instance, since.tv_sec))
                    outcome_.errors.push_back(fmt::format("{}: {}", instance, line));
                return fail(protection.error(), "{} did not come up protected", instance);
            }
            outcome_.units.push_back({instance, true, *protection});
        }
        return {};
    }

    Result<Protection> restart_protected(const std::string &unit, std::timespec since) const
    {
        options_.progress("restarting " + unit);
        const auto state = restart_and_settle(unit);
        if (!state)
            return fail(state.error());
        if (wants_keys())
            options_.progress(fmt::format("waiting for {} to load a key into its domain", unit));
        const auto keys = wants_keys() ? await_keys(name_, unit, since) : std::set<std::string>();
        auto protection = protection_of(name_, unit);
        if (!protection)
            return protection;
        if (const auto unharmed = check_no_deaths(name_, since, protection->users); !unharmed)
            return fail(unharmed.error());
        if (!keys)
            return fail(keys.error());
        protection->keys = *keys;
        if (const auto later = systemd::state_of(unit);
            wants_keys() && later &&
            (later->activity != state->activity || later->invocation != state->invocation))
            return fail("it started, and stopped again");
        const auto program = real_path(fmt::format("/proc/{}/exe", state->main_pid));
        if (plan_.programs.contains(program.value_or("")) &&
            std::count(protection->pids.begin(), protection->pids.end(), state->main_pid) == 0)
            return fail("its main process, {}, is not protected", state->main_pid);
        return protection;
    }

    // Tries every unit, and returns the first failure.
    Result<> restart_again(bool under_policy)
    {
        Result<> all;
        outcome_.units.clear();
        for (const std::string &unit : restarted_) {
            const auto protection =
                under_policy
                    ? restart_protected(unit, now())
                    : restart_and_settle(unit).map([](const auto &) { return Protection(); });
            if (protection)
                outcome_.units.push_back({unit, true, *protection});
            else if (all)
                all = fail(protection.error(), "{} is down", unit);
        }
        return all;
    }

    Result<> restore()
    {
        return write_switches(name_, before_)
            .and_then(systemd::reload_units)
            .and_then([&] { return put_in_force(name_, outcome_.errors, outcome_.notes); })
            .and_then([&] { return restart_again(true); });
    }

    Result<> withdraw()
    {
        return write_switches(name_, {true, false, {}})
            .and_then([&] { return lift({name_}); })
            .and_then(systemd::reload_units)
            .and_then([&] { return restart_again(false); });
    }

    void say(const Result<> &done, const std::string &success)
    {
        outcome_.errors.push_back(done ? success : "in the rollback: " + done.error().message);
    }

    const std::string name_;
    const Plan plan_;
    const Switches before_;
    const EnableOptions options_;
    Outcome &outcome_;
    bool is_in_force_ = false;
    std::vector<std::string> restarted_;
};

// A reload puts every installed policy in force, also one that nobody has enabled yet.
void note_stranded_policies(Outcome &outcome)
{
    for (const std::string &other : policies_with_units()) {
        if (const auto switches = read_switches(other); switches && switches->drop_ins.empty())
            outcome.notes.push_back(fmt::format("policy {} is in force too, and its units can't "
                                                "start until you enable or disable it",
                                                quote(other)));
    }
}

std::vector<std::string> key_warnings(const Plan &plan)
{
    const policy::GrantDomain *domain = policy::tls_domain_of(plan.loaded.grant);
    if (domain == nullptr || plan.loaded.policy.containers)
        return {};
    std::set<std::string> units;
    for (const auto &[unit, text] : plan.drop_ins)
        units.insert(unit);
    std::vector<std::string> lines = other_holders(*domain, units);
    for (const policy::Diagnostic &warning : keys::warnings_for(plan.loaded))
        lines.push_back(warning.text());
    return lines;
}

// What it would do. For keys, that must include seeing them load.
Result<Outcome> preview(const std::string &name, const Plan &plan, Outcome outcome,
                        EnableOptions options)
{
    for (const auto &[unit, text] : plan.drop_ins) {
        outcome.drop_ins.push_back(drop_in_file(name, unit));
        if (const auto listed = list_due(unit, outcome); !listed)
            return fail(listed.error());
    }
    if (!options.no_restart && !plan.loaded.policy.containers &&
        policy::tls_domain_of(plan.loaded.grant) != nullptr &&
        std::ranges::none_of(outcome.units, &UnitOutcome::is_due))
        return fail("no unit of policy {} is running, so its keys can't be seen to load; start the "
                    "service first, or pass --no-restart",
                    quote(name));
    return outcome;
}

Result<> try_to_enable(const std::string &name, EnableOptions options, Outcome &outcome)
{
    if (!is_x86)
        return fail("enable needs x86-64, for its hooks; on arm64, run \"keywall reload\", and "
                    "put \"keywall run --\" before the service's command");
    if (!systemd::is_running())
        return fail("systemd is not running; start the program by keywall run instead");
    if (service::is_switched_off())
        return fail("{}", service::switched_off_notice);
    const auto lock = begin_rollout();
    if (!lock)
        return fail(lock.error());
    auto plan = make_plan(name, outcome.errors);
    if (!plan)
        return fail(plan.error());
    auto before = read_switches(name);
    if (!before)
        return fail(before.error());

    outcome.is_change = !plan->is_installed ||
                        *before != Switches{false, options.audit, plan->drop_ins} ||
                        !is_settled(*plan, options.audit);
    outcome.notes = plan->notes;
    outcome.warnings = key_warnings(*plan);
    const auto previewed = preview(name, *plan, outcome, options);
    if (!previewed)
        return fail(previewed.error());
    if (options.dry_run)
        outcome = *previewed;
    if (!plan->is_installed)
        outcome.installed = fmt::format("{}/{}.yaml", policy::default_directory, name);
    if (options.dry_run)
        return {};
    Enabling enabling(name, std::move(*plan), std::move(*before), options, outcome);
    if (const auto done = enabling.run(); !done) {
        outcome.errors.push_back(done.error().message);
        enabling.roll_back();
    }
    note_stranded_policies(outcome);
    return {};
}

} // namespace

Outcome enable(const std::string &name, EnableOptions options)
{
    Outcome outcome;
    outcome.policies = {name};
    if (const auto begun = try_to_enable(name, options, outcome); !begun)
        outcome.errors.push_back(begun.error().message);
    return outcome;
}

} // namespace keywall::rollout
