// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/policy_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <deque>
#include <filesystem>

#include "daemon/base/fd.h"
#include "daemon/base/files.h"
#include "daemon/policy/tree.h"

namespace keywall::policy {
namespace {

namespace fs = std::filesystem;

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

// With an ACL, the group's bits are its mask: so a user whom an ACL lets write is seen too.
Result<> check_writers(const struct stat &status, const std::string &what)
{
    if (status.st_uid != 0 && status.st_uid != ::geteuid())
        return fail("{} belongs to uid {}, who could change it; run: chown root", what,
                    status.st_uid);
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
        return fail("{} is writable by its group or by others; run: chmod go-w", what);
    return {};
}

// In a sticky directory, others can add entries but can't replace those of its owner.
Result<> check_parent(const fs::path &directory)
{
    struct stat status {};
    if (::stat(directory.c_str(), &status) != 0)
        return fail_errno("can't check {}", directory.native());
    if ((status.st_mode & S_ISVTX) != 0)
        status.st_mode &= ~(S_IWGRP | S_IWOTH);
    return check_writers(status, "the directory " + directory.native());
}

// Whoever can change a directory or a link on the way to a file can swap the file. So this follows
// the path as the kernel does.
Result<> check_way(const std::string &path)
{
    constexpr int max_links = 40;
    std::error_code error;
    fs::path target = fs::absolute(path, error);
    std::deque<fs::path> rest(target.begin(), target.end());
    fs::path here = "/";
    for (int links = 0; !rest.empty() && !error;) {
        if (auto checked = check_parent(here); !checked)
            return checked;
        const fs::path next = (here / rest.front()).lexically_normal();
        rest.pop_front();
        struct stat status {};
        if (::lstat(next.c_str(), &status) != 0)
            return fail_errno("can't find {}", next.native());
        if (!S_ISLNK(status.st_mode)) {
            here = next;
            continue;
        }
        if (++links > max_links)
            return fail("{} leads through too many links", path);
        if (status.st_uid != 0 && status.st_uid != ::geteuid())
            return fail("the link {} belongs to uid {}; run: chown -h root", next.native(),
                        status.st_uid);
        target = fs::read_symlink(next, error);
        rest.insert(rest.begin(), target.begin(), target.end());
    }
    if (error)
        return fail("can't follow {}: {}", path, error.message());
    return {};
}

} // namespace

Result<> check_trusted_directory(const std::string &directory)
{
    struct stat status {};
    if (::stat(directory.c_str(), &status) != 0)
        return fail_errno("can't check {}", directory);
    return check_writers(status, "the directory");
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
