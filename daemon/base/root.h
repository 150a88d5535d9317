// SPDX-License-Identifier: Apache-2.0
// The root directory that paths start from: this process's own, or a container's.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daemon/base/fd.h"
#include "daemon/base/result.h"

namespace keywall {

// In a container's, no link and no ".." leads outside, whatever the container renames meanwhile.
class Root {
public:
    Root() = default;
    explicit Root(Fd directory) : directory_(std::make_shared<Fd>(std::move(directory))) {}

    // An absolute path with no symlinks.
    [[nodiscard]] Result<std::string> real_path(const std::string &path) const;
    // For reading. Opening a device can have effects, so all but a regular file give ENOEXEC.
    [[nodiscard]] Result<Fd> open_file(const std::string &path) const;
    [[nodiscard]] Result<std::string> read_file(const std::string &path, size_t limit) const;
    // As in glob.h.
    [[nodiscard]] Result<std::vector<std::string>> matching_files(const std::string &pattern) const;

private:
    struct Found {
        std::string path;
        Fd entry; // By O_PATH.
    };

    [[nodiscard]] Result<Found> find(const std::string &path) const;

    std::shared_ptr<const Fd> directory_; // Null for this process's own.
};

} // namespace keywall
