// SPDX-License-Identifier: Apache-2.0
// The policies in force: all that a daemon needs of them once their files have been read.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/policy/load.h"

namespace keywall::service {

// Of "policy", only the name, the file, the flags and the kernel section are kept.
struct InstalledPolicy : policy::LoadedPolicy {
    // The line of each rule that a process can violate, by its key: "domains.db.private-files".
    std::map<std::string, unsigned> lines{};
    bool has_audit_marker = false;
    std::string follow_error{}; // Why it could not follow a path that has moved.
};

using Policies = std::vector<InstalledPolicy>;

InstalledPolicy to_installed(policy::LoadedPolicy loaded);

// For a policy with an audit marker.
void switch_to_audit(InstalledPolicy &one);

// Null if none has that name.
const InstalledPolicy *find_policy(const Policies &policies, std::string_view name);

// Those that the kernel section keeps, if there is one.
policy::KeySet reserved_pkeys(const Policies &policies);

// Whether two grants differ in no more than the lines that their rules stand on.
bool mean_the_same(policy::Grant first, policy::Grant second);

// How the policies in force relate to the files.
struct Standing {
    enum class Origin { files, last_good, partial, off };

    Origin origin = Origin::files;
    std::vector<std::string> errors{}; // Why they are not the files'.
    std::string store_error{};         // Why they are not in the store, if they should be.
};

} // namespace keywall::service
