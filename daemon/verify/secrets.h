// SPDX-License-Identifier: Apache-2.0
// The secrets that "keywall verify" looks for, as the bytes that would give each away.
#pragma once

#include <string>
#include <vector>

#include "daemon/base/root.h"
#include "daemon/policy/grant.h"

namespace keywall::verify {

constexpr size_t needle_size = 24;

struct Secret {
    std::string name; // Where it came from; safe to show.
    // Each is needle_size bytes of one form that it takes in memory.
    std::vector<std::string> needles;
};

// It has no needles if the file holds no private key.
Result<Secret> read_private_key(const std::string &path,
                                const std::vector<std::string> &passphrases, const Root &root = {});

// Those in the files that the domain lists. Fails if there are none.
Result<std::vector<Secret>> read_private_keys(const policy::GrantDomain &domain,
                                              const Root &root = {});

// The secrets in a client's key log (SSLKEYLOGFILE), and the TLS 1.3 record keys made from them.
Result<std::vector<Secret>> read_key_log(const std::string &path);

} // namespace keywall::verify
