// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/root.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <climits>
#include <deque>

#include "daemon/base/files.h"
#include "daemon/base/glob.h"
#include "daemon/base/text.h"

namespace keywall {
namespace {

// A container chooses its files, so the work is bounded.
constexpr int max_steps = 256;
constexpr size_t max_matches = 256;
constexpr int to_read = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;

std::string name_of(const Fd &entry)
{
    return fmt::format("/proc/self/fd/{}", entry.get());
}

mode_t type_of(const std::string &name)
{
    struct stat status {};
    return ::stat(name.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

// These pass for regular files, but speak of the host, and a read may block.
bool is_kernels(const Fd &entry)
{
    struct statfs system {};
    return ::fstatfs(entry.get(), &system) != 0 || system.f_type == PROC_SUPER_MAGIC ||
           system.f_type == SYSFS_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC;
}

void put_first(std::deque<std::string> &names, std::string_view path)
{
    const auto parts = split(path, "/");
    names.insert(names.begin(), parts.begin(), parts.end());
}

} // namespace

// The kernel gets one name at a time, and follows no link and no "..".
Result<Root::Found> Root::find(const std::string &path) const
{
    std::vector<Found> way;
    way.push_back({"", Fd(::fcntl(directory_->get(), F_DUPFD_CLOEXEC, 0))});
    std::deque<std::string> rest;
    put_first(rest, path);
    for (int steps = 0; !rest.empty(); steps++) {
        if (steps == max_steps)
            return fail("{} leads through too many links or directories", path);
        const std::string name = std::move(rest.front());
        rest.pop_front();
        if (name == ".." && way.size() > 1)
            way.pop_back();
        if (name.empty() || name == "." || name == "..")
            continue;
        Fd entry(::openat(way.back().entry.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
        if (!entry)
            return fail_errno("can't find {}", path);
        std::array<char, PATH_MAX> target{};
        if (::readlinkat(entry.get(), "", target.data(), target.size()) < 0) {
            way.push_back({way.back().path + "/" + name, std::move(entry)});
        } else {
            way.resize(target[0] == '/' ? 1 : way.size());
            put_first(rest, field_text(target));
        }
    }
    return Found{way.size() > 1 ? way.back().path : "/", std::move(way.back().entry)};
}

Result<std::string> Root::real_path(const std::string &path) const
{
    if (!directory_)
        return keywall::real_path(path);
    return find(path).map([](const Found &found) { return found.path; });
}

Result<Fd> Root::open_file(const std::string &path) const
{
    const Result<Found> found = directory_ ? find(path) : Found();
    if (!found)
        return fail(found.error());
    const std::string name = directory_ ? name_of(found->entry) : path;
    const mode_t type = type_of(name);
    if (type == 0)
        return fail_errno("can't open {}", path);
    if (type != S_IFREG || (directory_ && is_kernels(found->entry)))
        return Failure(Error{path + " is not a regular file", ENOEXEC});
    Fd file(::open(name.c_str(), to_read));
    if (!file)
        return fail_errno("can't open {}", path);
    return file;
}

Result<std::string> Root::read_file(const std::string &path, size_t limit) const
{
    return open_file(path).and_then([&](const Fd &file) {
        return read_all(file.get(), limit).map_error([&](const Error &error) {
            return fail(error, "{}", path).value();
        });
    });
}

Result<std::vector<std::string>> Root::matching_files(const std::string &pattern) const
{
    if (!directory_)
        return keywall::matching_files(pattern);
    const auto names_in = [&](const std::string &directory) {
        return find(directory)
            .and_then([](const Found &found) { return list_directory(name_of(found.entry)); })
            .value_or(std::vector<std::string>());
    };
    std::vector<std::string> paths{""};
    for (const std::string_view part : split(std::string_view(pattern).substr(1), "/")) {
        const std::string wanted(part);
        const bool is_plain = wanted.find_first_of("*?") == std::string::npos;
        for (const std::string &start : std::exchange(paths, {})) {
            for (const std::string &name : is_plain ? std::vector{wanted} : names_in(start)) {
                if (is_plain || ::fnmatch(wanted.c_str(), name.c_str(), FNM_PERIOD) == 0)
                    paths.push_back(fmt::format("{}/{}", start, name));
            }
            if (paths.size() > max_matches)
                return fail("{} matches more than the limit of {} files", pattern, max_matches);
        }
    }
    std::erase_if(paths, [&](const std::string &path) {
        const auto found = find(path);
        return !found || type_of(name_of(found->entry)) == S_IFDIR;
    });
    return paths;
}

} // namespace keywall
