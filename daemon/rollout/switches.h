// SPDX-License-Identifier: Apache-2.0
// The files that say whether a policy is enabled: its two markers, and its drop-ins.
#pragma once

#include <map>
#include <set>
#include <string>

#include "daemon/base/fd.h"
#include "daemon/base/result.h"

namespace keywall::rollout {

struct Switches {
    bool is_disabled = false;
    bool is_audited = false;
    std::map<std::string, std::string> drop_ins; // The text, by unit.

    bool operator==(const Switches &) const = default;
};

Result<Switches> read_switches(const std::string &policy);
Result<> write_switches(const std::string &policy, const Switches &switches);

std::string drop_in_file(const std::string &policy, const std::string &unit);

// The installed policies' files, by name.
Result<std::map<std::string, std::string>> policy_files();
// The names of those, and of any policy that is gone but has left a drop-in.
Result<std::set<std::string>> known_policies();

// Refuses all but root, and waits for any other rollout. From then on, neither a hang-up nor
// Ctrl-C leaves a service half way. Keep the descriptor open.
Result<Fd> begin_rollout();

} // namespace keywall::rollout
