// SPDX-License-Identifier: Apache-2.0
// The real runtime: runc or crun.
#pragma once

#include <string>
#include <vector>

#include "daemon/base/result.h"

namespace keywall::runc {

class Runtime {
public:
    // "keywall-crun" stands before crun, and any other name before runc.
    static Result<Runtime> find(const std::string &own_name);

    // Whether it takes the names of system calls from this host's libseccomp.
    [[nodiscard]] bool uses_hosts_libseccomp() const;

    // Returns only on failure.
    [[nodiscard]] Failure become(std::vector<std::string> words) const;
    // With this process's descriptors. Returns its exit status.
    [[nodiscard]] Result<int> run(std::vector<std::string> words) const;

private:
    explicit Runtime(std::string path) : path_(std::move(path)) {}

    std::string path_;
};

} // namespace keywall::runc
