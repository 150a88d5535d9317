// SPDX-License-Identifier: Apache-2.0
// The verbs "enable" and "disable", which report alike.
#include "daemon/rollout/rollout.h"

#include <cstdio>

#include "daemon/base/json.h"
#include "daemon/cli/terminal.h"
#include "daemon/cli/verbs.h"
#include "daemon/rollout/switches.h"

namespace keywall::cli {
namespace {

void print_json(const rollout::Outcome &outcome)
{
    Json json;
    json.begin_object().key("ok").boolean(outcome.errors.empty());
    json.key("policies").strings(outcome.policies);
    json.key("changed").boolean(outcome.is_change);
    json.key("rolled_back").boolean(outcome.was_rolled_back);
    outcome.installed.empty() ? json.key("installed").null()
                              : json.key("installed").string(outcome.installed);
    json.key("warnings").strings(outcome.warnings);
    json.key("drop_ins").strings(outcome.drop_ins).key("units").begin_array();
    for (const auto &[unit, was_restarted, protection, is_due] : outcome.units) {
        json.begin_object().key("unit").string(unit).key("restarted").boolean(was_restarted);
        json.key("restart_due").boolean(is_due);
        json.key("keys").strings({protection.keys.begin(), protection.keys.end()});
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
    if (unit.is_due)
        return "running; the change applies once it is restarted";
    if (!unit.was_restarted)
        return "not running; the change applies from its next start";
    if (unit.protection.pids.empty())
        return "restarted; none of its processes is under the policy";
    return "restarted under the policy";
}

void print_unit(const rollout::UnitOutcome &unit)
{
    fmt::print("{}: {}\n", printable(unit.unit), describe(unit));
    for (const auto &[role_and_level, count] : unit.protection.roles) {
        const auto &[role, level] = role_and_level;
        fmt::print("  {}: {} {} at level {}\n", printable(role), count,
                   count == 1 ? "process" : "processes", paint(tone_of_level(level), level));
    }
    for (const std::string &key : unit.protection.keys)
        fmt::print("  {} is in its domain\n", printable(key));
}

void log_remarks(const rollout::Outcome &outcome)
{
    for (const std::string &warning : outcome.warnings)
        log_line(warning);
    for (const std::string &note : outcome.notes)
        log_line("note: " + note);
}

int conclude(const rollout::Outcome &outcome, bool json, const char *state)
{
    if (json) {
        print_json(outcome);
        return outcome.errors.empty() ? 0 : exit_failure;
    }
    log_remarks(outcome);
    for (const std::string &error : outcome.errors)
        log_line(error);
    if (!outcome.installed.empty())
        fmt::print("Installed the ready policy as {}\n", outcome.installed);
    for (const rollout::UnitOutcome &unit : outcome.units)
        print_unit(unit);
    if (!outcome.errors.empty())
        return exit_failure;
    for (const std::string &policy : outcome.policies)
        fmt::print("Policy {} is {}.\n", quote(policy), state);
    return 0;
}

void print_preview(const rollout::Outcome &outcome, bool restarts)
{
    log_remarks(outcome);
    if (!outcome.installed.empty())
        fmt::print("Would install the ready policy as {}\n", outcome.installed);
    for (const std::string &file : outcome.drop_ins)
        fmt::print("Would write {}\n", printable(file));
    for (const rollout::UnitOutcome &unit : outcome.units) {
        if (unit.is_due && restarts)
            fmt::print("Would restart {}\n", printable(unit.unit));
    }
    fmt::print("Nothing was changed.\n");
}

} // namespace

int enable(CommandLine &line)
{
    bool json = false;
    rollout::EnableOptions options{.progress = show_progress};
    std::string name;
    line.flag("--json", json, "Write JSON");
    line.flag("--audit", options.audit, "Report violations, and stop none");
    line.flag("--dry-run", options.dry_run,
              "Show the files, restarts and warnings, and change nothing");
    line.flag("--no-restart", options.no_restart, "Leave the restart, and so the checks, to you");
    line.operand("NAME", name, "An installed policy, or a ready one", Need::required);
    if (const auto status = line.parse())
        return *status;
    const rollout::Outcome outcome = rollout::enable(name, options);
    if (options.dry_run && !json && outcome.errors.empty()) {
        print_preview(outcome, !options.no_restart);
        return 0;
    }
    return conclude(outcome, json,
                    options.audit ? "enabled in audit mode, which stops nothing" : "enabled");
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
