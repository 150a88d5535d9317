// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/architecture.h"
#include "daemon/base/text.h"
#include "daemon/policy/policy_files.h"
#include "daemon/rollout/rollout.h"
#include "daemon/rollout/switches.h"
#include "daemon/systemd/manager.h"

namespace keywall::rollout {
namespace {

using SwitchesByPolicy = std::map<std::string, Switches>;

Result<SwitchesByPolicy> read_all_switches(const std::set<std::string> &names)
{
    const auto known = known_policies();
    if (!known)
        return fail(known.error());
    SwitchesByPolicy all;
    for (const std::string &name : names) {
        if (!known->contains(name))
            return fail("there is no policy {} in {}", quote(name), policy::default_directory);
        auto switches = read_switches(name);
        if (!switches)
            return fail(switches.error());
        all[name] = std::move(*switches);
    }
    return all;
}

// The drop-ins stay until the hooks have let go: without them, a service could not start.
Result<> take_out_of_force(const std::set<std::string> &names, const SwitchesByPolicy &before)
{
    Result<> done;
    for (const auto &[name, switches] : before) {
        if (done)
            done = write_switches(name, {true, switches.is_audited, switches.drop_ins});
    }
    done = done.and_then([&] { return lift(names); });
    if (done)
        return done;
    for (const auto &[name, switches] : before) {
        if (const auto restored = write_switches(name, switches); !restored)
            return fail(restored.error(), "{}; and then", done.error().message);
    }
    return fail(done.error(), "nothing was disabled");
}

// One unit's failure doesn't keep the others from their restart.
void restart_all(const std::string &unit, Outcome &outcome)
{
    const auto instances = systemd::started_units(unit);
    if (!instances) {
        outcome.errors.push_back(instances.error().message);
        return;
    }
    if (instances->empty())
        outcome.units.push_back({unit});
    for (const std::string &instance : *instances) {
        if (const auto restarted = systemd::restart(instance))
            outcome.units.push_back({instance, true});
        else
            outcome.errors.push_back(fmt::format("the policy is disabled, but {} did not start: {}",
                                                 instance, restarted.error().message));
    }
}

Result<> try_to_disable(const std::set<std::string> &names, Outcome &outcome)
{
    // Nothing there could take the marker away again.
    if (!is_x86)
        return fail(
            "disable needs x86-64, as enable does; on arm64, take \"keywall run --\" out "
            "of the service's command, remove the policy's file, and run \"keywall reload\"");
    const auto lock = begin_rollout();
    if (!lock)
        return fail(lock.error());
    const auto before = read_all_switches(names);
    if (!before)
        return fail(before.error());
    if (auto lifted = take_out_of_force(names, *before); !lifted)
        return lifted;

    std::set<std::string> units;
    for (const auto &[name, switches] : *before) {
        if (auto written = write_switches(name, {true, false, {}}); !written)
            return written;
        for (const auto &[unit, text] : switches.drop_ins) {
            units.insert(unit);
            outcome.drop_ins.push_back(drop_in_file(name, unit));
        }
    }
    if (units.empty() || !systemd::is_running())
        return {};
    if (auto reloaded = systemd::reload_units(); !reloaded)
        return reloaded;
    for (const std::string &unit : units)
        restart_all(unit, outcome);
    return {};
}

} // namespace

Outcome disable(const std::set<std::string> &names)
{
    Outcome outcome;
    outcome.policies = {names.begin(), names.end()};
    if (const auto done = try_to_disable(names, outcome); !done)
        outcome.errors.push_back(done.error().message);
    return outcome;
}

} // namespace keywall::rollout
