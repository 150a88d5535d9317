// SPDX-License-Identifier: Apache-2.0
// "keywall learn --confine".
#pragma once

#include "daemon/cli/header_options.h"
#include "daemon/run/command.h"

namespace keywall::cli {

struct ConfineRequest {
    std::string library;
    HeaderOptions headers;
    std::string directory; // For the drafts.
    bool as_json = false;
};

// Returns the status to exit with.
int learn_confine(const run::Command &command, const ConfineRequest &request);

} // namespace keywall::cli
