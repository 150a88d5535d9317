// SPDX-License-Identifier: Apache-2.0
// Private files, compiled into the keys that bpf/private_keys.h describes.
#pragma once

#include <map>
#include <string_view>

#include "daemon/kernel/hooks.h"

namespace keywall {

// From keys to their kw_path_mark bits.
using PathMarks = std::map<std::uint64_t, std::uint32_t>;

// Symlinks are resolved as far as a path exists. "mountinfo" is the text of /proc/self/mountinfo.
Result<PathMarks> mark_private_paths(const std::vector<HookPolicy> &policies,
                                     std::string_view mountinfo);

} // namespace keywall
