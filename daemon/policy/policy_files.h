// SPDX-License-Identifier: Apache-2.0
// Which files in a directory are policies, and whether they can be trusted.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "daemon/base/result.h"

namespace keywall::policy {

constexpr const char *default_directory = "/etc/keywall/policies.d";
constexpr const char *profile_directory = "profiles.d";
inline constexpr std::array file_endings{".yaml", ".yml", ".json"};
constexpr size_t max_policies = 10'000;

// Where the ready policies and the profiles that came with the running command lie.
std::string shipped_directory();
inline std::string ready_directory()
{
    return shipped_directory() + "/policies";
}

struct PolicyFiles {
    std::vector<std::string> paths;   // Sorted.
    std::vector<std::string> skipped; // Neither policies nor the leftovers of an editor or dpkg.
};

// Refuses a directory that anyone can change but root and the caller.
Result<> check_trusted_directory(const std::string &directory);

// Refuses a directory that others can change, or could swap for another.
Result<PolicyFiles> list_policy_files(const std::string &directory);

// Refuses a path to the file that anyone can change but root, the caller and the file's owner.
Result<> check_way_to(const std::string &path, const std::string &file);

// Reads a file that the caller has named. It may be a pipe. Errors name no file.
Result<std::string> read_named_file(const std::string &path);

// Reads a regular file that nobody can change but root and the caller. Errors name no file.
Result<std::string> read_trusted_file(const std::string &path, size_t limit);

} // namespace keywall::policy
