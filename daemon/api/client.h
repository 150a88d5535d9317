// SPDX-License-Identifier: Apache-2.0
// Calls the daemon in $KEYWALL_RUNTIME_DIR, or else the system daemon.
#pragma once

#include <functional>

#include "daemon/base/result.h"
#include "keywall/v1/keywall.pb.h"

namespace keywall::api {

Result<v1::StatusReply> call(const v1::StatusRequest &request);
Result<v1::DomainsReply> call(const v1::DomainsRequest &request);
Result<v1::ReloadReply> call(const v1::ReloadRequest &request);
Result<v1::WhyReply> call(const v1::WhyRequest &request);
Result<v1::MetricsReply> call(const v1::MetricsRequest &request);

// Hands over each reply, until the stream ends or "take" returns false.
Result<> call(const v1::EventsRequest &request,
              const std::function<bool(const v1::EventsReply &)> &take);

} // namespace keywall::api
