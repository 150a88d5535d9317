// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/key_tracker.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "daemon/base/files.h"
#include "daemon/base/glob.h"
#include "daemon/base/path_walk.h"
#include "daemon/base/text.h"
#include "daemon/policy/containers.h"
#include "daemon/systemd/journal.h"

namespace keywall::service {
namespace {

std::set<std::string> patterns_of(const Policies &policies)
{
    std::set<std::string> all;
    for (const InstalledPolicy &one : policies) {
        if (policy::is_for_containers(one.policy))
            continue;
        for (const policy::GrantDomain &domain : one.grant.domains) {
            for (std::string &pattern : key_patterns_of(domain))
                all.insert(std::move(pattern));
        }
    }
    return all;
}

// Whoever can add a link where a wildcard matches could otherwise have any file closed.
Result<> check_links(const std::string &name, uid_t owner)
{
    const auto check = [&](const std::string &, const std::string &entry) -> Result<> {
        struct stat link {};
        if (::lstat(entry.c_str(), &link) == 0 && S_ISLNK(link.st_mode) && link.st_uid != 0 &&
            link.st_uid != owner)
            return fail("the link {} belongs to uid {}, who doesn't own its file (run: chown -h "
                        "root)",
                        entry, link.st_uid);
        return {};
    };
    return walk_path(name, check).map([](const std::string &) {});
}

Result<> add_file(std::map<std::string, HookKey> &files, const std::string &name,
                  const std::string &way)
{
    struct stat status {};
    const std::string path = real_path(way).value_or("");
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
        return {};
    return check_links(way, status.st_uid).map([&] {
        files[path] = {name, path, "", status.st_ino, status.st_nlink > 1};
    });
}

} // namespace

// A credential lies where only its own service can read it.
std::vector<std::string> key_patterns_of(const policy::GrantDomain &domain)
{
    std::vector<std::string> patterns = domain.tls_keys;
    if (domain.passphrase.starts_with('/'))
        patterns.push_back(domain.passphrase);
    return patterns;
}

bool KeyTracker::look(const Policies &policies)
{
    std::map<std::string, Files> now;
    std::set<std::string> errors;
    for (const std::string &pattern : patterns_of(policies)) {
        Files &files = now[pattern];
        if (const auto before = files_.find(pattern); before != files_.end()) {
            for (const auto &[path, key] : before->second)
                (void)add_file(files, key.name, path);
        }
        const auto names = matching_files(pattern);
        if (!names)
            errors.insert(names.error().message + ", so its keys stay open to other programs");
        for (const std::string &name : names.value_or(std::vector<std::string>())) {
            if (const auto added = add_file(files, name, name); !added)
                errors.insert(added.error().message + ", so that key stays open to other programs");
        }
    }
    for (const std::string &error : errors) {
        if (!errors_.contains(error))
            systemd::log({LOG_ERR, "error", error});
    }
    files_.swap(now);
    errors_.swap(errors);
    return now != files_ || errors != errors_;
}

std::vector<HookKey> KeyTracker::keys_of(const policy::GrantDomain &domain) const
{
    std::vector<HookKey> keys;
    for (const std::string &pattern : key_patterns_of(domain)) {
        const auto files = files_.find(pattern);
        if (files == files_.end())
            continue;
        for (const auto &[path, key] : files->second)
            keys.emplace_back(key).domain = field_text(domain.record.name);
    }
    return keys;
}

std::set<std::string> paths_on_the_way_to_keys(const Policies &policies)
{
    std::set<std::string> paths;
    for (const std::string &pattern : patterns_of(policies)) {
        std::vector<std::string> starts{""};
        for (const std::string_view part : split(std::string_view(pattern).substr(1), "/")) {
            const std::string name(part);
            std::vector<std::string> longer;
            for (const std::string &start : starts) {
                const std::string path = fmt::format("{}/{}", start, name);
                if (name.find_first_of("*?") == std::string::npos) {
                    longer.push_back(path);
                    continue;
                }
                paths.insert(path);
                for (const std::string &entry :
                     list_directory(start + "/").value_or(std::vector<std::string>())) {
                    if (::fnmatch(name.c_str(), entry.c_str(), FNM_PERIOD) == 0)
                        longer.push_back(fmt::format("{}/{}", start, entry));
                }
            }
            starts = std::move(longer);
        }
        paths.insert(starts.begin(), starts.end());
    }
    return paths;
}

} // namespace keywall::service
