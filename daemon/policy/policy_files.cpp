// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/policy_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "daemon/base/fd.h"
#include "daemon/base/files.h"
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

// Whoever can write a directory above a file can swap the file, unless the directory is sticky.
Result<> check_parents(const std::string &path)
{
    auto parent = real_path(path);
    if (!parent)
        return fail(parent.error());
    while (*parent != "/") {
        *parent = directory_name(*parent);
        struct stat status {};
        if (::stat(parent->c_str(), &status) != 0)
            return fail_errno("can't check {}", *parent);
        if ((status.st_mode & S_ISVTX) != 0)
            status.st_mode &= ~(S_IWGRP | S_IWOTH);
        if (auto checked = check_writers(status, "the directory " + *parent); !checked)
            return checked;
    }
    return {};
}

} // namespace

Result<PolicyFiles> list_policy_files(const std::string &directory)
{
    const auto names = list_directory(directory);
    if (!names)
        return fail(names.error());
    struct stat status {};
    if (::stat(directory.c_str(), &status) != 0)
        return fail_errno("can't check {}", directory);
    if (const auto checked = check_writers(status, "the directory"); !checked)
        return fail(checked.error());
    if (const auto checked = check_parents(directory); !checked)
        return fail(checked.error());

    PolicyFiles files;
    for (const std::string &name : *names) {
        if (is_leftover(name))
            continue;
        const std::string ending = ending_of(name);
        const bool is_policy = ending == ".yaml" || ending == ".yml" || ending == ".json";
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
        if (const auto checked = check_parents(path); !checked)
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
