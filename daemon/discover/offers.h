// SPDX-License-Identifier: Apache-2.0
// The installed policies and the ready ones, and which of them fits a process.
#pragma once

#include <string>
#include <vector>

#include "daemon/discover/survey.h"
#include "daemon/policy/load.h"

namespace keywall::discover {

class Offers {
public:
    Offers();

    // A policy for the process's service that lists the key; with no key, any that has tls-keys.
    // Each of these two gives a name, or nothing.
    [[nodiscard]] std::string for_key(const Holder &holder, const std::string &key) const;
    [[nodiscard]] std::string for_library(const Holder &holder, const std::string &soname) const;

    // Whether a policy with tls-keys names the process's program.
    [[nodiscard]] bool expects_keys(const Holder &holder) const;

private:
    std::vector<policy::LoadedPolicy> policies_; // The installed ones first.
};

} // namespace keywall::discover
