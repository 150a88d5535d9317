// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/proc.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::proc {
namespace {

std::string_view without_deleted(std::string_view path)
{
    constexpr std::string_view mark = " (deleted)";
    return path.substr(0, path.size() - (path.ends_with(mark) ? mark.size() : 0));
}

// Numbered as in proc(5). The second field is the name, which may hold anything.
uint64_t stat_field(pid_t pid, size_t number)
{
    const std::string text = read(pid, "stat");
    const auto fields = split(std::string_view(text).substr(text.rfind(')') + 1), " ");
    uint64_t value = 0;
    if (number - 2 < fields.size())
        std::from_chars(fields[number - 2].begin(), fields[number - 2].end(), value);
    return value;
}

} // namespace

std::vector<pid_t> all()
{
    std::vector<pid_t> pids;
    for (const std::string &name : list_directory("/proc").value_or(std::vector<std::string>())) {
        pid_t pid = 0;
        std::from_chars(name.data(), name.data() + name.size(), pid);
        if (pid > 0)
            pids.push_back(pid);
    }
    std::ranges::sort(pids);
    return pids;
}

std::string read(pid_t pid, std::string_view name)
{
    return read_file(fmt::format("/proc/{}/{}", pid, name), 64 << 20).value_or("");
}

std::string program_of(pid_t pid)
{
    std::error_code ignored;
    const std::string path =
        std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), ignored);
    return std::string(without_deleted(path));
}

pid_t parent_of(pid_t pid)
{
    return static_cast<pid_t>(stat_field(pid, 4));
}

uint64_t threads_of(pid_t pid)
{
    return stat_field(pid, 20);
}

int64_t start_nanos_of(pid_t pid)
{
    return static_cast<int64_t>(stat_field(pid, 22)) * (1'000'000'000 / ::sysconf(_SC_CLK_TCK));
}

std::set<std::string> mapped_files(std::string_view maps)
{
    std::set<std::string> files;
    for (const std::string_view line : split(maps, "\n")) {
        if (const size_t start = line.find(" /"); start != std::string_view::npos)
            files.emplace(without_deleted(line.substr(start + 1)));
    }
    return files;
}

} // namespace keywall::proc
