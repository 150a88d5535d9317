// SPDX-License-Identifier: Apache-2.0
// The verbs "enable" and "disable", which report alike.
#include "daemon/rollout/rollout.h"

#include <cstdio>

#include "daemon/base/json.h"
#include "daemon/cli/verbs.h"
#include "daemon/rollout/switches.h"

namespace keywall::cli {
namespace {

void print_json(const rollout::Outcome &outcome)
{
    Json json;
    json.begin_object().key("ok").boolean(outcome.errors.empty());
    json.key("policies").strings(outcome.policies);
    json.key("rolled_back").boolean(outcome.was_rolled_back);
    json.key("drop_ins").strings(outcome.drop_ins).key("units").begin_array();
    for (const auto &[unit, was_restarted, protection] : outcome.units) {
        json.begin_object().key("unit").string(unit).key("restarted").boolean(was_restarted);
        json.key("pids").begin_array();
        for (const pid_t pid : protection.pids)
            json.number(pid);
        json.end_array().key("level");
        (protection.pids.empty() ? json.null() : json.string(protection.level)).end_object();
    }
    json.end_array().key("errors").strings(outcome.errors).key("notes").strings(outcome.notes);
    fmt::print("{}\n", json.end_object().text());
}

std::string describe(const rollout::UnitOutcome &unit)
{
    const size_t count = unit.protection.pids.size();
    if (!unit.was_restarted)
        return "not running; the change applies from its next start";
    if (count == 0)
        return "restarted; none of its processes is under the policy";
    return fmt::format("restarted; {} {} under the policy, lowest level {}", count,
                       count == 1 ? "process" : "processes", unit.protection.level);
}

int conclude(const rollout::Outcome &outcome, bool json, const char *state)
{
    if (json) {
        print_json(outcome);
        return outcome.errors.empty() ? 0 : exit_failure;
    }
    for (const std::string &note : outcome.notes)
        log_line("note: " + note);
    for (const std::string &error : outcome.errors)
        log_line(error);
    for (const rollout::UnitOutcome &unit : outcome.units)
        fmt::print("{}: {}\n", printable(unit.unit), describe(unit));
    if (!outcome.errors.empty())
        return exit_failure;
    for (const std::string &policy : outcome.policies)
        fmt::print("Policy {} is {}.\n", quote(policy), state);
    return 0;
}

} // namespace

int enable(CommandLine &line)
{
    bool json = false;
    bool audit = false;
    std::string name;
    line.flag("--json", json, "Write JSON");
    line.flag("--audit", audit, "Report violations, and stop none");
    line.operand("NAME", name, "An installed policy", Need::required);
    if (const auto status = line.parse())
        return *status;
    return conclude(rollout::enable(name, audit), json,
                    audit ? "enabled in audit mode, which stops nothing" : "enabled");
}

int disable(CommandLine &line)
{
    bool json = false;
    bool all = false;
    std::string name;
    line.flag("--json", json, "Write JSON");
    line.flag("--all", all, "Every installed policy");
    line.operand("NAME", name, "An installed policy");
    if (const auto status = line.parse())
        return *status;
    if (all != name.empty())
        return report({"name one policy, or pass --all"}, exit_usage);

    const auto names = all ? rollout::known_policies() : std::set{name};
    if (!names)
        return report(names.error());
    return conclude(rollout::disable(*names), json, "disabled");
}

} // namespace keywall::cli
