// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "daemon/base/fd.h"
#include "daemon/base/text.h"

namespace keywall {

bool write_all(int fd, std::string_view contents)
{
    while (!contents.empty()) {
        const ssize_t count = ::write(fd, contents.data(), contents.size());
        if (count < 0 && errno != EINTR)
            return false;
        contents.remove_prefix(std::max<ssize_t>(count, 0));
    }
    return true;
}

Result<std::string> read_all(int fd, size_t limit)
{
    std::string contents;
    std::array<char, 16384> buffer{};
    for (;;) {
        const ssize_t count = ::read(fd, buffer.data(), buffer.size());
        if (count == 0)
            return contents;
        if (count < 0 && errno != EINTR)
            return fail_errno("can't read it");
        contents.append(buffer.data(), std::max<ssize_t>(count, 0));
        if (contents.size() > limit)
            return Failure(Error{"it is larger than the limit of " + format_size(limit), EFBIG});
    }
}

Result<std::string> read_file(const std::string &path, size_t limit)
{
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
    if (!file)
        return fail_errno("can't open {}", path);
    auto contents = read_all(file.get(), limit);
    if (!contents)
        return fail(contents.error(), "{}", path);
    return contents;
}

Result<> replace_file(const std::string &path, std::string_view contents, mode_t mode)
{
    std::string aside = directory_name(path) + "/.new-XXXXXX";
    const Fd file(::mkostemp(aside.data(), O_CLOEXEC));
    if (!file)
        return fail_errno("can't write {}", path);
    if (write_all(file.get(), contents) && ::fchmod(file.get(), mode) == 0 &&
        ::rename(aside.c_str(), path.c_str()) == 0)
        return {};
    auto failure = fail_errno("can't write {}", path);
    ::unlink(aside.c_str());
    return failure;
}

Result<> make_own_directory(const std::string &path, mode_t mode)
{
    if (::mkdir(path.c_str(), mode) != 0 && errno != EEXIST)
        return fail_errno("can't make the directory {}", path);
    const Fd directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct stat status {};
    if (!directory || ::fstat(directory.get(), &status) != 0)
        return fail_errno("can't open the directory {}", path);
    if (status.st_uid != ::geteuid())
        return fail("{} belongs to another user (uid {})", path, status.st_uid);
    if ((status.st_mode & S_ISVTX) != 0)
        return fail("{} is shared with other users; name a directory of its own", path);
    if (::fchmod(directory.get(), mode) != 0)
        return fail_errno("can't set the mode of {}", path);
    return {};
}

Result<> remove_tree(const std::string &path)
{
    std::error_code error;
    std::filesystem::remove_all(path, error);
    if (error)
        return fail("can't remove {}: {}", path, error.message());
    return {};
}

Result<std::vector<std::string>> list_directory(const std::string &path)
{
    const std::unique_ptr<DIR, int (*)(DIR *)> directory(::opendir(path.c_str()), ::closedir);
    if (!directory)
        return fail_errno("can't list {}", path);
    std::vector<std::string> names;
    for (;;) {
        errno = 0;
        const dirent *entry = ::readdir(directory.get());
        if (entry == nullptr)
            break;
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..")
            names.emplace_back(name);
    }
    if (errno != 0)
        return fail_errno("can't list {}", path);
    std::sort(names.begin(), names.end());
    return names;
}

Result<std::string> real_path(const std::string &path)
{
    std::array<char, PATH_MAX> buffer{};
    if (::realpath(path.c_str(), buffer.data()) == nullptr)
        return fail_errno("can't find {}", path);
    return buffer.data();
}

std::string base_name(std::string_view path)
{
    return std::string(path.substr(path.rfind('/') + 1));
}

std::string directory_name(std::string_view path)
{
    const size_t slash = path.rfind('/');
    if (slash == std::string_view::npos)
        return ".";
    return std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

std::string environment_value(const char *name)
{
    const char *value = ::secure_getenv(name);
    return value == nullptr ? "" : value;
}

} // namespace keywall
