// SPDX-License-Identifier: Apache-2.0
// The options that name a library's headers, for "profile" and "learn --confine".
#pragma once

#include "daemon/cli/command_line.h"
#include "daemon/headers/draft.h"
#include "daemon/policy/libraries.h"

namespace keywall::cli {

class HeaderOptions {
public:
    void declare(CommandLine &line);
    void add(const std::vector<std::string> &files);
    [[nodiscard]] bool are_given() const;
    // Without --header, from those that are installed.
    [[nodiscard]] Result<headers::Draft> draft(const policy::Library &library) const;

private:
    std::vector<std::string> files_;
    std::vector<std::string> directories_;
    std::vector<std::string> macros_;
};

// A soname, or a path, which may be relative.
Result<policy::Library> find_library(const std::string &name,
                                     const std::vector<std::string> &directories);

} // namespace keywall::cli
