// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/path_walk.h"

#include <sys/stat.h>

#include <deque>
#include <filesystem>

namespace keywall {

Result<std::string> walk_path(const std::string &path, const PathVisitor &visit)
{
    namespace fs = std::filesystem;
    constexpr int max_links = 40;
    std::error_code error;
    fs::path target = fs::absolute(path, error);
    std::deque<fs::path> rest(target.begin(), target.end());
    fs::path here = "/";
    for (int links = 0; !rest.empty() && !error;) {
        const fs::path next = (here / rest.front()).lexically_normal();
        rest.pop_front();
        if (const auto visited = visit(here, next); !visited)
            return fail(visited.error());
        struct stat status {};
        if (::lstat(next.c_str(), &status) != 0)
            return fail_errno("can't find {}", next.native());
        if (!S_ISLNK(status.st_mode)) {
            here = next;
            continue;
        }
        if (++links > max_links)
            return fail("{} leads through too many links", path);
        target = fs::read_symlink(next, error);
        rest.insert(rest.begin(), target.begin(), target.end());
    }
    if (error)
        return fail("can't follow {}: {}", path, error.message());
    return here;
}

} // namespace keywall
