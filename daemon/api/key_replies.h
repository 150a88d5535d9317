// SPDX-License-Identifier: Apache-2.0
// What "status" says of each listed TLS key: where it was seen to load, and who has read its file.
#pragma once

#include <string>
#include <vector>

#include "daemon/service/state.h"
#include "keywall/v1/keywall.pb.h"

namespace keywall::api {

// For the policy of that name, or for all. "processes" are those that the viewer can see.
void add_keys(v1::StatusReply &reply, service::State &state, service::Viewer viewer,
              const std::string &name, const std::vector<service::Process> &processes);

} // namespace keywall::api
