// SPDX-License-Identifier: Apache-2.0
// Drafts a policy that confines one library, and its profile, and proves them against a plain run.
#pragma once

#include "daemon/headers/draft.h"
#include "daemon/policy/libraries.h"
#include "daemon/run/command.h"

namespace keywall::learn {

struct Confinement {
    std::string policy;
    std::string profile;
    std::vector<std::string> doubts;
    std::vector<std::string> compared; // The parts of an Outcome that plain runs agree on.
    std::vector<std::string> problems; // None if the draft is proven.
};

// Runs the command twice plainly, in audit mode until it shows nothing new, and then enforced.
// Says on standard error how far it is.
Result<Confinement> learn_confinement(const run::Command &command, const policy::Library &library,
                                      headers::Draft draft,
                                      void (*progress)(std::string_view step));

} // namespace keywall::learn
