// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>

#include "daemon/base/result.h"

namespace keywall {

// "entry" is the path of a name in "directory". Neither leads through a symlink. It may not exist.
using PathVisitor = std::function<Result<>(const std::string &directory, const std::string &entry)>;

// Follows a path as the kernel does, and calls the visitor before it looks up each name, those in
// symlinks included. Returns where the path leads, or the first error.
Result<std::string> walk_path(const std::string &path, const PathVisitor &visit);

} // namespace keywall
