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
    // Adds an error for each domain that won't load, and a note for each library that has absent
    // imports. Runs none of the libraries' code. The caller must have one thread.
    void try_domains(const policy::Policy &policy, std::vector<policy::Diagnostic> &errors,
                     std::vector<policy::Diagnostic> &notes);

private:
    // What the monitor printed, by the domain's name and libraries.
    std::map<std::string, Result<std::string>> outcomes_;
};

} // namespace keywall::run
