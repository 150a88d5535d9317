// SPDX-License-Identifier: Apache-2.0
// One run of a command in audit mode, with each of its libraries in a closed domain of its own.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "daemon/run/command.h"
#include "sdk/abi/tally.h"

namespace keywall::learn {

struct Observed {
    std::string soname;
    std::string name; // For the policy: the soname, or a path.
    bool has_profile = false;
    kw_domain_tally tally{};
};

struct Trial {
    int wait_status = 0;
    double seconds = 0;
    uint64_t causes = 0; // As in struct kw_tally.
    std::vector<Observed> libraries;
    std::set<std::string> keys; // The files of private keys that it read, if tls-keys can serve it.
    bool has_encrypted_key = false;
    std::vector<std::string> untried; // Loaded, but in no domain.
};

// Tries the named libraries, or else the first 13 that the program links and no other of them does.
// The command's standard output goes to standard error.
Result<Trial> run_trial(const run::Command &command, std::vector<std::string> names);

} // namespace keywall::learn
