// SPDX-License-Identifier: Apache-2.0
// From the daemon's state to keywall.v1 messages. ENOENT in an error means NOT_FOUND.
#pragma once

#include "daemon/service/state.h"
#include "keywall/v1/keywall.pb.h"

namespace keywall::api {

Result<> answer(service::State &state, service::Viewer viewer, const v1::StatusRequest &request,
                v1::StatusReply &reply);
Result<> answer(service::State &state, service::Viewer viewer, const v1::DomainsRequest &request,
                v1::DomainsReply &reply);
// EPERM for an ordinary user; ENOTSUP in an embedded daemon.
Result<> answer(service::State &state, service::Viewer viewer, const v1::ReloadRequest &request,
                v1::ReloadReply &reply);

v1::Event event_message(const service::Event &event);
v1::EventsReply events_reply(const service::EventBatch &batch);

} // namespace keywall::api
