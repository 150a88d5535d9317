// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/cgroups.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <filesystem>

#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::cgroups {
namespace {

constexpr const char *mount_point = "/sys/fs/cgroup";

} // namespace

std::string path_in(std::string_view text)
{
    for (const std::string_view line : split(text, "\n")) {
        if (line.starts_with("0::/"))
            return std::string(line.substr(3));
    }
    return "";
}

uint64_t id_of(const std::string &cgroup)
{
    const std::string path = mount_point + cgroup;
    struct statfs system {};
    struct stat status {};
    const bool is_there = ::statfs(path.c_str(), &system) == 0 &&
                          system.f_type == CGROUP2_SUPER_MAGIC &&
                          ::stat(path.c_str(), &status) == 0;
    return is_there ? status.st_ino : 0;
}

static std::vector<pid_t> listed_in(const std::string &cgroup, const char *file)
{
    std::vector<pid_t> pids;
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator entry(mount_point + cgroup, error), end;
         !error && entry != end; entry.increment(error)) {
        if (entry->path().filename() != file)
            continue;
        const std::string text = read_file(entry->path(), 64 << 20).value_or("");
        for (const std::string_view line : split(text, "\n")) {
            if (!line.empty())
                pids.push_back(static_cast<pid_t>(number_in(line, 10)));
        }
    }
    std::ranges::sort(pids);
    return pids;
}

std::vector<pid_t> processes_in(const std::string &cgroup)
{
    return listed_in(cgroup, "cgroup.procs");
}

std::vector<pid_t> threads_in(const std::string &cgroup)
{
    return listed_in(cgroup, "cgroup.threads");
}

} // namespace keywall::cgroups
