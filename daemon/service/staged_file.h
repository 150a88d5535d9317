// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "daemon/base/result.h"

namespace keywall::service {

// Replaces a file in two steps, so that all that can run out of space comes before the change.
// After a crash or a power cut the file is the old or the new. One writer at a time.
class StagedFile {
public:
    explicit StagedFile(std::string path) : path_(std::move(path)) {}
    StagedFile(const StagedFile &) = delete;
    StagedFile &operator=(const StagedFile &) = delete;
    ~StagedFile(); // Discards what was not published.

    // Needs no space if the file has these contents already.
    [[nodiscard]] Result<> stage(std::string_view contents, mode_t mode);
    [[nodiscard]] Result<> publish();

private:
    [[nodiscard]] std::string aside() const { return path_ + ".next"; }

    std::string path_;
    bool is_staged_ = false;
};

} // namespace keywall::service
