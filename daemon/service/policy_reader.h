// SPDX-License-Identifier: Apache-2.0
// From a daemon's directory of policies to the set that it may install.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "daemon/service/policies.h"
#include "daemon/service/runtime_dir.h"

namespace keywall::service {

struct Reading {
    Policies sound; // Those without an error, in audit mode if they have the marker.
    std::vector<policy::Diagnostic> errors;
    std::vector<policy::Diagnostic> notes;
};

// A daemon that runs in a container can't see the host's files, so it serves only containers.
enum class Serves { all, containers };

Reading read_policies(const std::string &directory, const RuntimeDir &runtime, Serves serves);

// What to start with while the files have errors: the last good policies but the disabled ones, and
// each sound policy that has a new name and overlaps none of them.
Policies fall_back(Policies last_good, Policies sound, const std::set<std::string> &disabled);

} // namespace keywall::service
