// SPDX-License-Identifier: Apache-2.0
// Only the monitor knows whether it can load an sdk domain's libraries, so "check" has it try.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/policy/load.h"

namespace keywall::run {

class Rehearsal {
public:
    // Runs none of the libraries' code. The caller must have one thread.
    std::vector<policy::Diagnostic> errors_of(const policy::Policy &policy);

private:
    std::map<std::string, Result<>> outcomes_; // By the domain's name and libraries.
};

} // namespace keywall::run
