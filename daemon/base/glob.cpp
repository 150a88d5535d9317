// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/glob.h"

#include <glob.h>

namespace keywall {

Result<std::vector<std::string>> matching_files(const std::string &pattern)
{
    const auto is_fatal = [](const char *, int error) { return error == EACCES ? 1 : 0; };
    glob_t found{};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): only the expansion of "~" is unsafe.
    const int status = ::glob(pattern.c_str(), GLOB_MARK, is_fatal, &found);
    std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
    if (status != 0 && status != GLOB_NOMATCH)
        return fail("can't list {}", pattern);
    std::erase_if(paths, [](const std::string &path) { return path.ends_with('/'); });
    return paths;
}

} // namespace keywall
