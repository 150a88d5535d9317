// SPDX-License-Identifier: Apache-2.0
// The daemon's state in Prometheus's text format.
#pragma once

#include "daemon/service/state.h"
#include "keywall/v1/keywall.pb.h"

namespace keywall::api {

// EPERM for an ordinary user.
Result<> answer(service::State &state, service::Viewer viewer, const v1::MetricsRequest &request,
                v1::MetricsReply &reply);

} // namespace keywall::api
