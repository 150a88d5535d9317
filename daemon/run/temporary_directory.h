// SPDX-License-Identifier: Apache-2.0
// A private directory for one run's grant and sockets, removed with its contents at the end.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "daemon/base/files.h"

namespace keywall::run {

class TemporaryDirectory {
public:
    TemporaryDirectory() = default;
    TemporaryDirectory(const TemporaryDirectory &) = delete;
    TemporaryDirectory &operator=(const TemporaryDirectory &) = delete;

    ~TemporaryDirectory()
    {
        std::error_code ignored;
        if (!path_.empty())
            std::filesystem::remove_all(path_, ignored);
    }

    [[nodiscard]] const std::string &path() const { return path_; }

    // Root's command may drop to any user, and must still reach its grant. Root's own TMPDIR may
    // be closed to that user, so it comes last.
    Result<> make()
    {
        constexpr size_t longest_parent = 64; // Leaves room for the names of sockets.
        const bool is_root = ::geteuid() == 0;
        std::vector<std::string> parents{"/tmp", "/run", "/dev/shm"};
        parents.insert(is_root ? parents.end() : parents.begin(), environment_value("TMPDIR"));
        for (const std::string &parent : parents) {
            std::string name = parent + "/keywall-XXXXXX";
            if (!parent.starts_with('/') || parent.size() > longest_parent ||
                ::mkdtemp(name.data()) == nullptr)
                continue;
            path_ = name;
            if (::chmod(name.c_str(), is_root ? 0711 : 0700) != 0)
                return fail_errno("can't set the mode of {}", name);
            return {};
        }
        return fail("can't make a temporary directory; set TMPDIR to a short, writable path");
    }

private:
    std::string path_;
};

} // namespace keywall::run
