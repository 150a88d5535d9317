// SPDX-License-Identifier: Apache-2.0
// The unified hierarchy. A cgroup is named by its path there, which starts with a slash.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace keywall::cgroups {

// From the text of /proc/PID/cgroup. Empty if it names none.
std::string path_in(std::string_view text);

// As the hooks know it. 0 if there is no such cgroup.
uint64_t id_of(const std::string &cgroup);

// In it and below it, sorted.
std::vector<pid_t> processes_in(const std::string &cgroup);
std::vector<pid_t> threads_in(const std::string &cgroup);

} // namespace keywall::cgroups
