// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/load.h"

#include <map>
#include <set>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/policy/containers.h"
#include "daemon/policy/field.h"
#include "daemon/policy/kernel.h"
#include "daemon/policy/markers.h"
#include "daemon/policy/parse.h"
#include "daemon/policy/policy_files.h"
#include "daemon/policy/returns.h"
#include "daemon/policy/tree.h"
#include "sdk/abi/container.h"
#include "sdk/abi/tls.h"

namespace keywall::policy {
namespace {

// A policy on its way in, with the errors found so far.
struct Draft {
    LoadedPolicy loaded;
    Diagnostics diagnostics;
};

Draft parse_file(const std::string &path, const Result<std::string> &bytes)
{
    Draft draft{{}, Diagnostics(path)};
    draft.loaded.text = bytes.value_or("");
    if (bytes)
        draft.loaded.policy = parse_policy(*bytes, draft.diagnostics);
    else
        draft.diagnostics.error({}, bytes.error().message);
    return draft;
}

void resolve(Draft &draft, Resolver &resolver)
{
    auto &[policy, matches, grant, paths, text] = draft.loaded;
    matches = resolver.resolve_matches(policy, draft.diagnostics);
    check_built_for_returns(policy, matches, resolver.root(), draft.diagnostics);
    resolver.resolve_libraries(policy, resolver.library_directories(matches), draft.diagnostics);
    paths = resolver.take_paths();
}

void resolve_on_host(Draft &draft, Resolver &resolver)
{
    if (!is_for_containers(draft.loaded.policy))
        resolve(draft, resolver);
}

std::vector<std::string> programs_of(const LoadedPolicy &loaded)
{
    std::set<std::string> programs;
    for (const Match &match : loaded.matches)
        programs.insert(match.program);
    if (programs.empty() && is_for_containers(loaded.policy)) {
        for (const auto &program : loaded.policy.programs)
            programs.insert(program.value);
    }
    return {programs.begin(), programs.end()};
}

// One policy at most may have a kernel section. Returns the keys that it reserves.
KeySet check_kernel_sections(std::vector<Draft> &drafts)
{
    const Policy *first = nullptr;
    for (auto &[loaded, diagnostics] : drafts) {
        if (loaded.policy.kernel && first != nullptr)
            diagnostics.error(loaded.policy.kernel->position,
                              fmt::format("kernel: {}:{} has this section too; merge them",
                                          first->file, first->kernel->position.line));
        else if (loaded.policy.kernel)
            first = &loaded.policy;
    }
    return first != nullptr ? first->kernel->rules.reserved_pkeys : 0;
}

PolicySet compile(std::vector<Draft> drafts, const LoadOptions &options, KeySet reserved = 0)
{
    reserved |= check_kernel_sections(drafts);
    PolicySet set;
    std::set<uint64_t> ids;
    for (auto &[loaded, diagnostics] : drafts) {
        check_backend(loaded.policy, options.has_pku, diagnostics);
        check_returns(loaded.policy, options.has_pku, diagnostics);
        if (diagnostics.empty() && loaded.policy.governs_processes) {
            const GrantTarget target{programs_of(loaded), options.report_socket, reserved};
            loaded.grant = compile_grant(loaded.policy, target, diagnostics);
            if (!ids.insert(loaded.grant.id).second)
                diagnostics.error({}, "its grant has the same id as another's; rename the file");
        }
        for (Diagnostic &error : diagnostics.sorted())
            set.errors.push_back(std::move(error));
        set.policies.push_back(std::move(loaded));
    }
    return set;
}

void check_names(std::vector<Draft> &drafts)
{
    std::map<std::string, std::string> files;
    for (auto &[loaded, diagnostics] : drafts) {
        const std::string file = base_name(diagnostics.file());
        const std::string name = file.substr(0, file.rfind('.'));
        const auto [other, is_new] = files.emplace(name, diagnostics.file());
        if (!is_name(name))
            diagnostics.error({}, fmt::format("{} can't name a policy; rename the file with up to "
                                              "{} letters, digits, \"-\" and \"_\"",
                                              quote(name), KW_NAME_SIZE - 1));
        else if (!is_new)
            diagnostics.error({}, fmt::format("{} has the same name; rename one", other->second));
    }
}

// Two matches overlap if they have one program, and either has no unit or both have the same.
void check_overlaps(std::vector<Draft> &drafts)
{
    struct Claim {
        const Draft *draft;
        Position position;
    };
    std::map<std::string, std::map<std::string, Claim>> claims; // By program, then by unit.
    for (Draft &draft : drafts) {
        for (const Match &match : draft.loaded.matches) {
            auto &units = claims[match.program];
            auto rival = match.unit.empty() ? units.begin() : units.find(match.unit);
            if (rival == units.end())
                rival = units.find("");
            if (rival == units.end())
                units.emplace(match.unit, Claim{&draft, match.position});
            else if (const Claim &claim = rival->second; claim.draft != &draft)
                draft.diagnostics.error(
                    match.position,
                    fmt::format("overlaps {}:{}: both match {}{}; merge them, or give each its own "
                                "\"units\"",
                                claim.draft->diagnostics.file(), claim.position.line, match.program,
                                match.unit.empty() ? "" : " in " + match.unit));
        }
    }
}

} // namespace

PolicySet load_directory(const std::string &directory, const LoadOptions &options)
{
    auto files = list_policy_files(directory);
    if (!files)
        return {{}, {{directory, {}, files.error().message}}, {}};

    const auto disabled = marked_policies(directory, Marker::disabled);
    if (!disabled)
        return {{},
                {{marker_directory(directory, Marker::disabled), {}, disabled.error().message}},
                {}};
    std::erase_if(files->paths,
                  [&](const auto &path) { return disabled->contains(name_of_policy(path)); });

    Resolver resolver(options.units_root);
    std::vector<Draft> drafts;
    drafts.reserve(files->paths.size());
    for (const std::string &path : files->paths)
        resolve_on_host(
            drafts.emplace_back(parse_file(path, read_trusted_file(path, max_file_size))),
            resolver);
    check_names(drafts);
    check_overlaps(drafts);

    PolicySet set = compile(std::move(drafts), options);
    for (const std::string &path : files->skipped)
        set.notes.push_back({path, {}, "note: skipped, because its name doesn't end in .yaml"});
    for (const LoadedPolicy &loaded : set.policies) {
        if (loaded.grant.id != 0 && loaded.matches.empty() && !is_for_containers(loaded.policy))
            set.notes.push_back(
                {loaded.policy.file, {}, "note: it has no \"match\", so it protects no program"});
    }
    return set;
}

PolicySet load_files(const std::vector<std::string> &paths, const LoadOptions &options)
{
    Resolver resolver(options.units_root);
    PolicySet set;
    for (const std::string &path : paths) {
        std::vector<Draft> drafts;
        resolve_on_host(drafts.emplace_back(parse_file(path, read_named_file(path))), resolver);
        PolicySet one = compile(std::move(drafts), options);
        set.policies.push_back(std::move(one.policies.front()));
        set.errors.insert(set.errors.end(), one.errors.begin(), one.errors.end());
    }
    return set;
}

PolicySet load_again(const LoadedPolicy &loaded, const LoadOptions &options, KeySet reserved_pkeys)
{
    Resolver resolver(options.units_root);
    std::vector<Draft> drafts;
    resolve_on_host(drafts.emplace_back(parse_file(loaded.policy.file, loaded.text)), resolver);
    return compile(std::move(drafts), options, reserved_pkeys);
}

PolicySet load_in_container(const LoadedPolicy &loaded, const Root &root, KeySet reserved_pkeys,
                            ParsedProfiles &parsed)
{
    std::vector<Draft> drafts;
    Draft &draft = drafts.emplace_back(parse_file(loaded.policy.file, loaded.text));
    for (Domain &domain : draft.loaded.policy.domains) {
        if (domain.kind == KW_KIND_TLS_KEYS)
            domain.libraries.front().value = KW_CONTAINER_LIBRARIES "/" KW_TLS_DOMAIN_FILE;
    }
    Resolver resolver("", root, &parsed);
    resolve(draft, resolver);
    // Nothing listens there, but the monitor looks for the stubs' secret beside it.
    return compile(std::move(drafts), {KW_CONTAINER_DIRECTORY "/report.sock", cpu_has_pku(), ""},
                   reserved_pkeys);
}

PolicySet load_for_program(const std::string &path, const Program &program,
                           const LoadOptions &options)
{
    std::vector<std::string> directories;
    if (const std::string list = environment_value("LD_LIBRARY_PATH"); !list.empty()) {
        for (const std::string_view directory : split(list, ":;"))
            directories.emplace_back(directory.empty() ? "." : directory);
    }
    directories.insert(directories.end(), program.library_directories.begin(),
                       program.library_directories.end());

    std::vector<Draft> drafts;
    Draft &draft = drafts.emplace_back(parse_file(path, read_named_file(path)));
    draft.loaded.matches = {{program.path, "", {}}};
    draft.loaded.policy.flags &= ~KW_GRANT_CONTAINERS;
    Resolver().resolve_libraries(draft.loaded.policy, directories, draft.diagnostics);
    if (const auto &kernel = draft.loaded.policy.kernel)
        draft.diagnostics.error(kernel->position, "kernel: only keywalld applies this section; "
                                                  "install the policy, or remove the section");
    return compile(std::move(drafts), options, reserved_pkeys_in_force());
}

} // namespace keywall::policy
