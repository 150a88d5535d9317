// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/profile_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include "daemon/base/files.h"
#include "daemon/policy/policy_files.h"

namespace keywall::policy {
namespace {

constexpr const char *site_profiles = "/etc/keywall/profiles.d";

bool may_exist(const std::string &path)
{
    struct stat status {};
    return ::lstat(path.c_str(), &status) == 0 || errno == EACCES;
}

std::vector<std::string> files_for(const Library &library, const std::string &directory)
{
    std::vector<std::string> paths;
    for (const char *ending : file_endings) {
        std::string path = fmt::format("{}/{}{}", directory, base_name(library.soname), ending);
        if (may_exist(path))
            paths.push_back(std::move(path));
    }
    return paths;
}

// One that can't be read counts, so that a policy which names its library shows why.
bool serves_protect(const std::string &path)
{
    Diagnostics unused(path);
    return parse_profile(read_named_file(path).value_or(""), unused).serves_protect;
}

Profile fitted(Profile profile, const Library &library, kw_kind kind, Diagnostics &diagnostics)
{
    if (auto names = read_exported_functions(library.path, library.root))
        fit_profile(profile, {library.path, std::move(*names)}, kind, diagnostics);
    else
        diagnostics.error({}, names.error().message);
    return profile;
}

} // namespace

Profile read_profile(std::string_view bytes, const Library &library, kw_kind kind,
                     Diagnostics &diagnostics)
{
    return fitted(parse_profile(bytes, diagnostics), library, kind, diagnostics);
}

std::set<std::string> profiled_libraries()
{
    std::set<std::string> sonames;
    for (const std::string &directory :
         {std::string(site_profiles), shipped_directory() + "/profiles"}) {
        for (const std::string &name :
             list_directory(directory).value_or(std::vector<std::string>())) {
            if (serves_protect(fmt::format("{}/{}", directory, name)))
                sonames.insert(name.substr(0, name.rfind('.')));
        }
    }
    return sonames;
}

ProfileFinder::ProfileFinder(ParsedProfiles *parsed)
    : parsed_(parsed), shipped_(shipped_directory() + "/profiles")
{
}

Profile ProfileFinder::parse(const std::string &bytes, Diagnostics &diagnostics) const
{
    if (parsed_ != nullptr && parsed_->contains(bytes))
        return parsed_->at(bytes);
    Profile profile = parse_profile(bytes, diagnostics);
    if (parsed_ != nullptr && diagnostics.empty())
        parsed_->emplace(bytes, profile);
    return profile;
}

ProfileFinder::Checked ProfileFinder::read(const Library &library, const std::string &local,
                                           kw_kind kind) const
{
    for (const std::string &directory : {local, std::string(site_profiles), shipped_}) {
        if (!may_exist(directory))
            continue;
        // Even with no file in it: removing a profile changes what a domain holds.
        if (const auto checked =
                directory == shipped_ ? Result<>() : check_trusted_directory(directory);
            !checked)
            return {std::nullopt, {{directory, {}, checked.error().message}}};
        const std::vector<std::string> paths = files_for(library, directory);
        if (paths.empty())
            continue;
        const std::string &path = paths.front();
        if (paths.size() > 1 && ::access(paths[1].c_str(), F_OK) == 0)
            return {std::nullopt, {{path, {}, paths[1] + " is for the same library; remove one"}}};
        Diagnostics diagnostics(path);
        const auto bytes =
            directory == shipped_ ? read_named_file(path) : read_trusted_file(path, max_file_size);
        if (!bytes)
            return {std::nullopt, {{path, {}, bytes.error().message}}};
        Profile profile = fitted(parse(*bytes, diagnostics), library, kind, diagnostics);
        if (!diagnostics.empty())
            return {std::nullopt, diagnostics.sorted()};
        if (kind != KW_KIND_CONFINE && !profile.serves_protect)
            return {};
        return {std::move(profile), {}};
    }
    return {};
}

const Profile *ProfileFinder::find(const Library &library, Diagnostics &policy, kw_kind kind)
{
    const std::string local = directory_name(policy.file()) + "/" + profile_directory;
    const std::tuple key(library.path, local, kind);
    auto found = checked_.find(key);
    if (found == checked_.end())
        found = checked_.emplace(key, read(library, local, kind)).first;
    const auto &[profile, errors] = found->second;
    for (const Diagnostic &error : errors)
        policy.adopt(error);
    return profile ? &*profile : nullptr;
}

const std::string &ProfileFinder::compile(const std::vector<const Profile *> &profiles,
                                          const Domain &domain)
{
    const auto [found, is_new] = compiled_.try_emplace(
        {profiles, domain.kind, domain.outside, domain.reads_lent.has_value()});
    if (is_new)
        found->second = compile_profiles(profiles, domain);
    return found->second;
}

} // namespace keywall::policy
