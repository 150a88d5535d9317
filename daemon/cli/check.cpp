// SPDX-License-Identifier: Apache-2.0
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "daemon/base/json.h"
#include "daemon/cli/verbs.h"
#include "daemon/keys/warnings.h"
#include "daemon/policy/load.h"
#include "daemon/policy/policy_files.h"
#include "daemon/run/rehearsal.h"

namespace keywall::cli {
namespace {

using policy::Diagnostic;

bool is_directory(const std::string &path)
{
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

struct Findings {
    size_t policies = 0;
    std::vector<Diagnostic> errors;
    std::vector<Diagnostic> notes;
    run::Rehearsal rehearsal;

    void warn_of_missing_profiles(const policy::Policy &policy)
    {
        for (const policy::Domain &domain : policy.domains) {
            for (const auto &[library, position] : domain.without_profile)
                notes.push_back({policy.file, position,
                                 fmt::format("warning: confine: {} has no profile, so any call to "
                                             "it ends the process; draft one with keywall learn "
                                             "--confine, or say \"callable: false\"",
                                             library)});
        }
    }

    void add(const policy::PolicySet &set)
    {
        policies += set.policies.size();
        errors.insert(errors.end(), set.errors.begin(), set.errors.end());
        notes.insert(notes.end(), set.notes.begin(), set.notes.end());
        for (const policy::LoadedPolicy &loaded : set.policies) {
            std::ranges::move(keys::warnings_for(loaded), std::back_inserter(notes));
            warn_of_missing_profiles(loaded.policy);
            if (loaded.grant.id != 0 && !loaded.policy.containers)
                rehearsal.try_domains(loaded.policy, errors, notes);
        }
    }
};

void write_diagnostics(Json &json, const std::vector<Diagnostic> &diagnostics)
{
    json.begin_array();
    for (const auto &[file, position, message] : diagnostics) {
        json.begin_object().key("file").string(file);
        json.key("line").number(position.line).key("column").number(position.column);
        json.key("message").string(message).end_object();
    }
    json.end_array();
}

void print_json(const Findings &findings)
{
    Json json;
    json.begin_object().key("ok").boolean(findings.errors.empty());
    json.key("policies").number(findings.policies);
    write_diagnostics(json.key("errors"), findings.errors);
    write_diagnostics(json.key("notes"), findings.notes);
    fmt::print("{}\n", json.end_object().text());
}

void print_text(const Findings &findings)
{
    for (const Diagnostic &note : findings.notes)
        fmt::print(stderr, "{}\n", note.text());
    for (const Diagnostic &error : findings.errors)
        fmt::print(stderr, "{}\n", error.text());
    if (findings.errors.empty())
        fmt::print("{} {}, no errors\n", findings.policies,
                   findings.policies == 1 ? "policy" : "policies");
}

} // namespace

int check(CommandLine &line)
{
    bool json = false;
    std::vector<std::string> paths;
    line.flag("--json", json, "Write JSON");
    line.operands(
        "FILE", paths,
        fmt::format("Policies, or directories of them (default: {})", policy::default_directory));
    if (const auto status = line.parse())
        return *status;

    Findings findings;
    std::vector<std::string> files;
    if (paths.empty())
        findings.add(policy::load_directory(policy::default_directory, {}));
    for (const std::string &path : paths) {
        if (is_directory(path))
            findings.add(policy::load_directory(path, {}));
        else
            files.push_back(path);
    }
    findings.add(policy::load_files(files, {}));

    (json ? print_json : print_text)(findings);
    return findings.errors.empty() ? 0 : exit_failure;
}

} // namespace keywall::cli
