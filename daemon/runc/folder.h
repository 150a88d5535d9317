// SPDX-License-Identifier: Apache-2.0
// The folder that a container gets at /run/keywall. The daemon puts its grants there.
#pragma once

#include <string>
#include <vector>

#include "daemon/base/result.h"
#include "daemon/runc/arguments.h"

namespace keywall::runc {

// An empty file in it, if the container's seccomp profile was restated.
constexpr const char *restated_mark = "/restated";

// With the places for the other mounts. It never takes over that of a container with the same id.
Result<std::string> make_folder(const Arguments &arguments);

// Those made for the container that the arguments name. A container without a policy has none.
std::vector<std::string> folders_of(const Arguments &arguments);

} // namespace keywall::runc
