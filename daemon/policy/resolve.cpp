// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/resolve.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <set>

#include "daemon/base/text.h"

namespace keywall::policy {
namespace {

// A pattern that matches nothing stays as it is, and so gets the error of a missing file.
std::vector<std::string> programs_named(const std::string &pattern, const Root &root)
{
    if (pattern.find('*') == std::string::npos || root.real_path(pattern))
        return {pattern};
    const auto paths = root.matching_files(pattern);
    return paths && !paths->empty() ? *paths : std::vector{pattern};
}

} // namespace

const Result<Program> &Resolver::inspect(const std::string &path)
{
    auto found = programs_.find(path);
    if (found == programs_.end())
        found = programs_.emplace(path, inspect_program(path, root_)).first;
    return found->second;
}

// Started as "INTERPRETER SCRIPT", a script would run unprotected, and nothing would say so.
Result<std::string> Resolver::matchable(const std::string &path)
{
    const auto &program = inspect(path);
    if (!program)
        return fail(program.error());
    if (program->is_script)
        return fail("{} is a script; list the program that it runs in \"programs\", and narrow "
                    "that with \"units\"",
                    path);
    paths_.push_back({path, program->path, true});
    return program->path;
}

void Resolver::match_unit_alone(const Located<std::string> &unit, std::vector<Match> &matches,
                                Diagnostics &diagnostics)
{
    const auto paths = units_.programs(unit.value);
    if (!paths) {
        diagnostics.error(
            unit.position,
            fmt::format("units: {}; check the name, or add \"programs\"", paths.error().message));
        return;
    }
    for (const std::string &path : *paths) {
        if (const auto program = matchable(path))
            matches.push_back({*program, units_.real_name(unit.value), unit.position});
        else
            diagnostics.error(unit.position, "units: " + program.error().message);
    }
}

std::vector<Match> Resolver::resolve_matches(const Policy &policy, Diagnostics &diagnostics)
{
    std::vector<Match> matches;
    std::set<std::string> units;
    for (const auto &unit : policy.units) {
        if (units.insert(units_.real_name(unit.value)).second && policy.programs.empty())
            match_unit_alone(unit, matches, diagnostics);
    }
    if (units.empty())
        units.insert("");

    std::set<std::string> seen;
    for (const auto &[pattern, position] : policy.programs) {
        for (const std::string &path : programs_named(pattern, root_)) {
            const auto program = matchable(path);
            if (!program) {
                diagnostics.error(position, "programs: " + program.error().message);
            } else if (seen.insert(*program).second) {
                for (const std::string &unit : units)
                    matches.push_back({*program, unit, position});
            }
        }
    }
    return matches;
}

std::vector<std::string> Resolver::library_directories(const std::vector<Match> &matches)
{
    std::set<std::string> directories;
    for (const Match &match : matches) {
        if (const auto &program = inspect(match.program))
            directories.insert(program->library_directories.begin(),
                               program->library_directories.end());
    }
    return {directories.begin(), directories.end()};
}

static bool suits(const Profile &profile, const std::string &library, const Domain &domain,
                  Diagnostics &diagnostics)
{
    const bool is_needed = domain.fails || (domain.reads_lent && !profile.blind);
    if (is_needed && !(profile.blind && profile.detailed))
        diagnostics.error(domain.fails.value_or(*domain.reads_lent),
                          fmt::format("{}: the profile of {} has no \"lent\" section, which gives "
                                      "whole prototypes; write one, or remove this line",
                                      domain.fails ? "on-violation" : "reads", library));
    return !domain.reads_lent || profile.blind;
}

void Resolver::resolve_libraries(Policy &policy, const std::vector<std::string> &directories,
                                 Diagnostics &diagnostics)
{
    std::map<std::string, const Domain *> owners;
    for (Domain &domain : policy.domains) {
        const char *kind = domain.kind == KW_KIND_CONFINE ? "confine: " : "protect: ";
        std::vector<const Profile *> profiles;
        for (auto &[name, position] : domain.libraries) {
            if (diagnostics.full())
                return;
            const bool is_sdk = domain.kind == KW_KIND_SDK;
            const bool is_tls = domain.kind == KW_KIND_TLS_KEYS;
            const std::string key = is_sdk ? "sdk: " : is_tls ? "tls-keys: " : kind;
            const auto library = libraries_.find(name, directories);
            if (!library) {
                diagnostics.error(position, key + library.error().message);
                continue;
            }
            const auto [owner, is_new] = owners.emplace(library->path, &domain);
            if (!is_new)
                diagnostics.error(position,
                                  key + fmt::format("{} is in domain {} already; list "
                                                    "a library once",
                                                    quote(name), quote(owner->second->name)));
            const bool is_path = name.starts_with('/');
            if (is_sdk || is_tls || is_path)
                paths_.push_back({library->found_at, library->path});
            if (!is_sdk && !is_tls && is_path && name != library->path)
                domain.spellings[library->path] = name;
            name = is_sdk || is_tls ? library->path : library->name;
            if (is_sdk || is_tls || !domain.is_callable)
                continue;
            const Profile *profile = profiles_.find(*library, diagnostics, domain.kind);
            if (profile != nullptr && suits(*profile, name, domain, diagnostics))
                profiles.push_back(profile);
            else if (diagnostics.empty() && domain.kind == KW_KIND_CONFINE)
                domain.without_profile.push_back({name, position});
        }
        domain.profile = profiles_.compile(profiles, domain);
        if (domain.reads_lent) {
            Domain sighted = domain;
            sighted.reads_lent.reset();
            domain.audit_profile = profiles_.compile(profiles, sighted);
        }
    }
}

bool cpu_has_pku()
{
#if defined(__x86_64__)
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_OSPKE) != 0;
#else
    return false;
#endif
}

void check_backend(const Policy &policy, bool has_pku, Diagnostics &diagnostics)
{
    if (policy.backend.value == KW_BACKEND_PKU && !has_pku)
        diagnostics.error(policy.backend.position,
                          "backend: pku needs protection keys, which this CPU or kernel lacks; "
                          "use \"auto\" or \"mprotect\"");
    for (const Domain &domain : policy.domains) {
        if (domain.kind == KW_KIND_CONFINE &&
            (!has_pku || policy.backend.value == KW_BACKEND_MPROTECT))
            diagnostics.error(domain.position,
                              fmt::format("{}: confine needs protection keys, which {}",
                                          domain.name,
                                          has_pku ? "the mprotect back end doesn't use"
                                                  : "this CPU or kernel lacks"));
    }
}

} // namespace keywall::policy
