// SPDX-License-Identifier: Apache-2.0
// The mounts in /proc/self/mountinfo.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace keywall {

struct Mount {
    std::uint32_t device; // stat() may give another, as on btrfs and overlayfs.
    std::string root;
    std::string place;                 // Ends in a slash.
    std::vector<std::string> layers{}; // Of an overlay, as they were given to it.
};

std::vector<Mount> parse_mounts(std::string_view mountinfo);

// The one that shows at a path that has no links. Null if there is none.
const Mount *mount_at(const std::vector<Mount> &mounts, const std::string &path);

// The kernel doesn't say what a relative path started from, so this tries each directory above the
// mount. Empty if the layers are not to be found.
std::vector<std::string> find_layers(const Mount &mount);

} // namespace keywall
