// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/api/replies.h"

namespace keywall::api {

void fill_container(v1::Container &message, const service::ContainerName &name);

// "name" is a policy's, or empty for all.
void add_containers(v1::StatusReply &reply, const service::Containers &containers,
                    const std::string &name);

} // namespace keywall::api
