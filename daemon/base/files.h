// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "daemon/base/result.h"

namespace keywall {

// Reads to the end. Fails with EFBIG once there is more than "limit". Errors name no file.
Result<std::string> read_all(int fd, size_t limit);
Result<std::string> read_file(const std::string &path, size_t limit);

// On failure, errno says why.
bool write_all(int fd, std::string_view contents);

// Readers see the old contents or the new, never a part. The umask doesn't apply.
Result<> replace_file(const std::string &path, std::string_view contents, mode_t mode);

// Makes the directory if it is missing, and sets its mode. Refuses one that another user owns.
Result<> make_own_directory(const std::string &path, mode_t mode);

// Succeeds if there is nothing at the path. Follows no symlink.
Result<> remove_tree(const std::string &path);

// The names in a directory, sorted.
Result<std::vector<std::string>> list_directory(const std::string &path);

// An absolute path with no symlinks.
Result<std::string> real_path(const std::string &path);

std::string base_name(std::string_view path);
std::string directory_name(std::string_view path);

// Empty if the variable isn't set.
std::string environment_value(const char *name);

} // namespace keywall
