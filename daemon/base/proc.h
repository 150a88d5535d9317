// SPDX-License-Identifier: Apache-2.0
// What /proc says of a process. Each answer is empty, or 0, if the process is gone or hidden.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace keywall::proc {

// Sorted.
std::vector<pid_t> all();

std::string read(pid_t pid, std::string_view name);

// As in the hooks, a file that was replaced keeps its path.
std::string program_of(pid_t pid);

pid_t parent_of(pid_t pid);
uint64_t threads_of(pid_t pid);
// By CLOCK_BOOTTIME, rounded down to a clock tick.
int64_t start_nanos_of(pid_t pid);

// The paths in the text of "maps" or "smaps".
std::set<std::string> mapped_files(std::string_view maps);

} // namespace keywall::proc
