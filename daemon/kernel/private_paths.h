// SPDX-License-Identifier: Apache-2.0
// Private files, compiled into the keys that bpf/private_keys.h describes.
#pragma once

#include <map>
#include <set>
#include <string_view>

#include "daemon/kernel/hooks.h"

namespace keywall {

// From keys to their kw_path_mark bits.
using PathMarks = std::map<std::uint64_t, std::uint32_t>;
// By a key's path as the hooks know it: each policy that lists it, and its name there.
using KeyNames = std::map<std::uint64_t, std::map<std::string, std::string>>;

struct PrivatePaths {
    PathMarks marks;
    KeyNames key_names;
    std::set<std::string> warnings;
};

// Symlinks are resolved as far as a path exists. "mountinfo" is the text of /proc/self/mountinfo.
Result<PrivatePaths> mark_private_paths(const std::vector<HookPolicy> &policies,
                                        std::string_view mountinfo);

// Only on the mount that shows each file: an overlay's layers belong to other containers too.
PrivatePaths mark_private_paths(const std::vector<const HookContainer *> &containers);

} // namespace keywall
