// SPDX-License-Identifier: Apache-2.0
// The latest violation, with the rule behind it and what an admin can do.
#pragma once

#include "daemon/service/state.h"
#include "keywall/v1/keywall.pb.h"

namespace keywall::api {

// ENOENT if neither a policy nor an event has the name.
Result<> answer(service::State &state, service::Viewer viewer, const v1::WhyRequest &request,
                v1::WhyReply &reply);

} // namespace keywall::api
