// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/policy_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "daemon/base/fd.h"
#include "daemon/base/files.h"
#include "daemon/base/path_walk.h"
#include "daemon/policy/tree.h"

namespace keywall::policy {
namespace {

std::string ending_of(const std::string &name)
{
    std::string ending = name.substr(std::min(name.rfind('.'), name.size()));
    for (char &letter : ending)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return ending;
}

bool is_leftover(const std::string &name)
{
    constexpr std::array endings{".dpkg-", ".ucf-", ".rpm", ".sw",  ".bak",
                                 ".old",   ".orig", ".rej", ".tmp", ".save"};
    const std::string ending = ending_of(name);
    return name.starts_with('.') || name.starts_with('#') || name.ends_with('~') ||
           std::any_of(endings.begin(), endings.end(),
                       [&](const char *start) { return ending.starts_with(start); });
}

bool is_trusted(uid_t user, uid_t trusted)
{
    return user == 0 || user == ::geteuid() || user == trusted;
}

// With an ACL, the group's bits are its mask: so a user whom an ACL lets write is seen too.
Result<> check_writers(const struct stat &status, const std::string &what, uid_t trusted = 0)
{
    if (!is_trusted(status.st_uid, trusted))
        return fail("{} belongs to uid {}, who could change it; run: chown root", what,
                    status.st_uid);
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
        return fail("{} is writable by its group or by others; run: chmod go-w", what);
    return {};
}

// In a sticky directory, others can add entries but can't replace those of its owner.
Result<> check_parent(const std::string &directory, uid_t trusted)
{
    struct stat status {};
    if (::stat(directory.c_str(), &status) != 0)
        return fail_errno("can't check {}", directory);
    if ((status.st_mode & S_ISVTX) != 0)
        status.st_mode &= ~(S_IWGRP | S_IWOTH);
    return check_writers(status, "the directory " + directory, trusted);
}

// Whoever can change a directory or a link on the way to a file can swap the file.
Result<std::string> check_way(const std::string &path, uid_t trusted = 0)
{
    return walk_path(path, [&](const std::string &directory, const std::string &entry) {
        return check_parent(directory, trusted).and_then([&]() -> Result<> {
            struct stat status {};
            if (::lstat(entry.c_str(), &status) == 0 && S_ISLNK(status.st_mode) &&
                !is_trusted(status.st_uid, trusted))
                return fail("the link {} belongs to uid {}; run: chown -h root", entry,
                            status.st_uid);
            return {};
        });
    });
}

} // namespace

std::string shipped_directory()
{
    return directory_name(directory_name(real_path("/proc/self/exe").value_or("/usr/bin/-"))) +
           "/share/keywall";
}

Result<> check_trusted_directory(const std::string &directory)
{
    struct stat status {};
    if (::stat(directory.c_str(), &status) != 0)
        return fail_errno("can't check {}", directory);
    return check_writers(status, "the directory");
}

Result<> check_way_to(const std::string &path, const std::string &file)
{
    struct stat status {};
    if (::lstat(file.c_str(), &status) != 0)
        return fail_errno("can't check {}", file);
    const auto end = check_way(path, status.st_uid);
    if (!end)
        return fail(end.error());
    if (*end != file)
        return fail("{} has moved again", path);
    return {};
}

Result<PolicyFiles> list_policy_files(const std::string &directory)
{
    const auto names = list_directory(directory);
    if (!names)
        return fail(names.error());
    if (const auto checked = check_trusted_directory(directory); !checked)
        return fail(checked.error());
    if (const auto checked = check_way(directory); !checked)
        return fail(checked.error());

    PolicyFiles files;
    for (const std::string &name : *names) {
        if (is_leftover(name) || name == profile_directory)
            continue;
        const std::string ending = ending_of(name);
        const bool is_policy = std::ranges::find(file_endings, ending) != file_endings.end();
        (is_policy ? files.paths : files.skipped)
            .push_back(fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", name));
    }
    if (files.paths.size() > max_policies)
        return fail("more than the limit of {} policies", max_policies);
    return files;
}

Result<std::string> read_named_file(const std::string &path)
{
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
    if (!file)
        return fail_errno("can't open it");
    return read_all(file.get(), max_file_size);
}

Result<std::string> read_trusted_file(const std::string &path, size_t limit)
{
    constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    Fd file(::open(path.c_str(), flags | O_NOFOLLOW));
    if (!file && errno == ELOOP) {
        if (const auto checked = check_way(path); !checked)
            return fail(checked.error());
        file.reset(::open(path.c_str(), flags));
    }
    struct stat status {};
    if (!file || ::fstat(file.get(), &status) != 0)
        return fail_errno("can't open it");
    if (!S_ISREG(status.st_mode))
        return fail("it is not a regular file");
    if (const auto checked = check_writers(status, "the file"); !checked)
        return fail(checked.error());
    return read_all(file.get(), limit);
}

} // namespace keywall::policy
