// SPDX-License-Identifier: Apache-2.0
// Sockets that the service manager has made, and passed to this process.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/base/fd.h"
#include "daemon/base/result.h"

namespace keywall::systemd {

using Listeners = std::map<std::string, Fd>; // By path, and non-blocking.

// Call it once. Refuses a socket that doesn't listen on one of "paths".
Result<Listeners> take_listeners(const std::vector<std::string> &paths);

} // namespace keywall::systemd
