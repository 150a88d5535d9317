// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "daemon/api/client.h"
#include "daemon/base/json.h"
#include "daemon/cli/table.h"
#include "daemon/cli/verbs.h"
#include "daemon/discover/draft.h"
#include "daemon/discover/offers.h"

namespace keywall::cli {
namespace {

using discover::Holder;

struct Finding {
    const Holder *holder;
    std::string item; // A key's path or a soname. Empty for a server that has no key at the moment.
    bool is_protected;
    std::string policy;
};

struct Findings {
    std::vector<Finding> keys;
    std::vector<Finding> libraries;
    std::vector<std::string> notes;
};

std::string note_of_encrypted(const std::string &path)
{
    return path + " is encrypted, so no process was searched for it";
}

bool is_in_domain(const v1::StatusReply &status, pid_t pid, const std::string &soname)
{
    return std::ranges::any_of(status.processes(), [&](const v1::Process &process) {
        return process.pid() == pid &&
               std::ranges::any_of(process.domains(), [&](const v1::Domain &domain) {
                   return domain.level() != v1::LEVEL_NONE && domain.libraries_loaded() != 0 &&
                          std::ranges::count(domain.libraries(), soname) != 0;
               });
    });
}

// The process shows no copy, but only the daemon knows whether anything would have stopped one.
bool is_in_doubt(const v1::StatusReply &status, pid_t pid, const std::string &path)
{
    return std::ranges::any_of(status.keys(), [&](const v1::Key &key) {
        return key.path() == path && std::ranges::count(key.loaded_by(), pid) != 0 &&
               (key.exposed() ||
                std::ranges::any_of(status.policies(), [&](const v1::Policy &policy) {
                    return policy.name() == key.policy() && policy.audit();
                }));
    });
}

Findings gather(const discover::KnownKeys &known, const discover::Survey &survey)
{
    const discover::Offers offers;
    const auto status = api::call(v1::StatusRequest()).value_or(v1::StatusReply());
    std::set<std::string> units_with_keys;
    for (const Holder &holder : survey.processes) {
        if (!holder.keys.empty())
            units_with_keys.insert(holder.unit);
    }
    Findings findings;
    for (const Holder &holder : survey.processes) {
        for (const auto &[path, is_protected] : holder.keys)
            findings.keys.push_back({&holder, path,
                                     is_protected && !is_in_doubt(status, holder.pid, path),
                                     holder.obstacle.empty() ? offers.for_key(holder, path) : ""});
        // Postfix, for one, loads its key only for a connection.
        if (offers.expects_keys(holder) && units_with_keys.insert(holder.unit).second)
            findings.keys.push_back({&holder, "", false, offers.for_key(holder, "")});
        for (const std::string &soname : holder.libraries)
            findings.libraries.push_back({&holder, soname, is_in_domain(status, holder.pid, soname),
                                          offers.for_library(holder, soname)});
    }
    if (survey.unreadable != 0)
        findings.notes.push_back(
            fmt::format("can't look into {} processes; run this as root", survey.unreadable));
    std::ranges::transform(known.encrypted, std::back_inserter(findings.notes), note_of_encrypted);
    return findings;
}

void write(Json &json, const char *item, const std::vector<Finding> &findings)
{
    const auto text_or_null = [&](const char *key, const std::string &text) {
        text.empty() ? json.key(key).null() : json.key(key).string(text);
    };
    json.begin_array();
    for (const Finding &finding : findings) {
        json.begin_object().key("pid").number(finding.holder->pid);
        text_or_null("unit", finding.holder->unit);
        json.key("program").string(finding.holder->program);
        text_or_null(item, finding.item);
        json.key("protected").boolean(finding.is_protected);
        text_or_null("policy", finding.policy);
        if (std::string_view(item) == "key")
            text_or_null("obstacle", finding.holder->obstacle);
        json.end_object();
    }
    json.end_array();
}

void print_json(const Findings &findings)
{
    Json json;
    write(json.begin_object().key("keys"), "key", findings.keys);
    write(json.key("libraries"), "library", findings.libraries);
    fmt::print("{}\n", json.key("notes").strings(findings.notes).end_object().text());
}

void print_rows(const char *item, const std::vector<Finding> &findings)
{
    std::vector<Row> rows{{"PID", "UNIT", item, "PROTECTED", "POLICY"}};
    for (const auto &[holder, name, is_protected, policy] : findings)
        rows.push_back({std::to_string(holder->pid), holder->unit,
                        name.empty() ? "(none at the moment)" : name, is_protected ? "yes" : "no",
                        policy});
    print_table(std::move(rows));
}

std::string next_step(const Finding &finding)
{
    if (!finding.holder->obstacle.empty())
        return "Not covered: " + finding.holder->obstacle;
    if (!finding.policy.empty())
        return fmt::format("{}: keywall enable {}",
                           finding.item.empty() ? "Next, if it has TLS on" : "Next",
                           finding.policy);
    if (finding.holder->unit.ends_with(".service"))
        return "For a policy: keywall discover --draft " + finding.holder->unit;
    return "For a policy: keywall learn -- " + finding.holder->program;
}

void print_text(const Findings &findings)
{
    for (const std::string &note : findings.notes)
        log_line("note: " + note);
    if (!findings.libraries.empty()) {
        print_rows("LIBRARY", findings.libraries);
        fmt::print("\n");
    }
    if (findings.keys.empty()) {
        fmt::print("No process holds a key that was found. For other places, pass --keys DIR.\n");
        return;
    }
    print_rows("KEY", findings.keys);
    std::set<std::string> steps;
    for (const Finding &finding : findings.keys) {
        if (!finding.is_protected)
            steps.insert(printable(next_step(finding)));
    }
    if (!steps.empty())
        fmt::print("\n{}\n", join({steps.begin(), steps.end()}, "\n"));
}

int print_draft(const discover::KnownKeys &known, const std::string &given, bool json)
{
    const std::string unit =
        systemd::UnitFiles().real_name(systemd::is_unit_name(given) ? given : given + ".service");
    const auto text =
        discover::draft_policy(unit, discover::survey(known, [&](const std::string &other) {
                                   return systemd::unit_matches(unit, other);
                               }));
    for (const std::string &path : known.encrypted)
        log_line("note: " + note_of_encrypted(path));
    if (!text)
        return report(text.error());
    fmt::print("{}",
               json ? Json().begin_object().key("policy").string(*text).end_object().text() + "\n"
                    : *text);
    return 0;
}

} // namespace

int discover_command(CommandLine &line)
{
    bool json = false;
    std::string unit;
    std::vector<std::string> directories;
    line.flag("--json", json, "Write JSON");
    line.options("--keys", directories, "Also look for keys under this directory; may be repeated");
    line.option("--draft", unit, "Print a policy for this unit");
    if (const auto status = line.parse())
        return *status;

    const auto known = discover::find_keys(directories);
    if (!known)
        return report(known.error());
    if (!unit.empty())
        return print_draft(*known, unit, json);
    const auto survey = discover::survey(*known, [](const std::string &) { return true; });
    (json ? print_json : print_text)(gather(*known, survey));
    return 0;
}

} // namespace keywall::cli
