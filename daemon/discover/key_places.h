// SPDX-License-Identifier: Apache-2.0
// The private keys that lie on this host.
#pragma once

#include <string>
#include <vector>

#include "daemon/verify/secrets.h"

namespace keywall::discover {

struct KnownKeys {
    std::vector<verify::Secret> secrets;
    std::vector<std::vector<std::string>> paths; // For each secret, the files that hold it.
    std::vector<std::string> encrypted;          // Nothing is known of what these hold.
};

// In the usual places, and anywhere under each of the directories.
Result<KnownKeys> find_keys(const std::vector<std::string> &directories);

} // namespace keywall::discover
