// SPDX-License-Identifier: Apache-2.0
// Finds the files of a container's TLS keys, as key_tracker.h does on the host.
#pragma once

#include "daemon/service/container.h"

namespace keywall::service {

// Sets its keys, and its keys_error if any stays open. After a renewal the old file is among them.
void find_keys(Container &container, const Root &root);

} // namespace keywall::service
