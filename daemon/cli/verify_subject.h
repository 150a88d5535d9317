// SPDX-License-Identifier: Apache-2.0
// What "keywall verify" looks for, and where.
#pragma once

#include <map>

#include "daemon/verify/secrets.h"

namespace keywall::cli {

struct Subject {
    std::string policy;
    std::string file;
    std::vector<verify::Secret> secrets;
    std::map<pid_t, bool> processes; // Each with whether it must run under Keywall.
};

// "name" is an installed policy, or a policy's file. One for containers stands for all of them.
Result<Subject> find_subject(const std::string &name);

} // namespace keywall::cli
