// SPDX-License-Identifier: Apache-2.0
// The hooks know no wildcards and follow no links, so the daemon finds each key's file for them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/kernel/hooks.h"
#include "daemon/service/policies.h"

namespace keywall::service {

// With its passphrase's file.
std::vector<std::string> key_patterns_of(const policy::GrantDomain &domain);

class KeyTracker {
public:
    // Returns whether the files have changed since the last look.
    bool look(const Policies &policies);

    // As of that look. After a renewal the old file is among them, since the service may use it.
    [[nodiscard]] std::vector<HookKey> keys_of(const policy::GrantDomain &domain) const;

private:
    using Files = std::map<std::string, HookKey>; // By their paths.

    std::map<std::string, Files> files_; // By pattern.
    std::set<std::string> errors_;       // Those that have been logged.
};

// Whatever must appear for a pattern to lead to another file. A path's last name may be a wildcard.
std::set<std::string> paths_on_the_way_to_keys(const Policies &policies);

} // namespace keywall::service
