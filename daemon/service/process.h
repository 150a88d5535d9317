// SPDX-License-Identifier: Apache-2.0
// A protected process: what it reported, checked against its grant and what /proc shows now.
#pragma once

#include <sys/types.h>

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "daemon/policy/grant.h"
#include "daemon/service/viewer.h"
#include "sdk/abi/report.h"

namespace keywall::service {

struct Container;

using GrantPointer = std::shared_ptr<const policy::Grant>;

struct ProcessRecord {
    pid_t pid = 0;
    uint64_t grant_id = 0;
    std::shared_ptr<const kw_enrolment> enrolment; // Null while the hooks wait for the monitor.
};

struct Process {
    ProcessRecord record;
    GrantPointer grant; // Null if its file is gone.
    uid_t uid = 0;
    std::string program;
    std::vector<uint64_t> sizes;  // One for each domain, or none if the map can't be read.
    std::set<std::string> keys{}; // The listed TLS keys that it has loaded into its domain.
    unsigned requested = 0;       // A bit for each sdk domain that it holds.
    bool root = false;        // Has, or can get back, root's uid or a capability that is as good.
    bool is_outdated = false; // Its policy has changed, or gone, since its last exec.
    std::shared_ptr<const Container> container{};
};

// Whether the counts and enums in a report are in range.
bool is_well_formed(const kw_enrolment &enrolment);

// Fills in the uid, the program and the sizes. False if the viewer may not see the process, or it
// has died, or it has executed another program.
bool observe(Process &process, Viewer viewer);

} // namespace keywall::service
