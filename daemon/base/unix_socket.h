// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "daemon/base/fd.h"
#include "daemon/base/result.h"

namespace keywall {

// A non-blocking socket that any user who can reach the path may use. It replaces a stale one, so
// the caller must own the directory. A stream listens; a datagram comes with its sender's ids.
Result<Fd> bind_socket(const std::string &path, int type);

// A non-blocking stream.
Result<Fd> connect_socket(const std::string &path);

} // namespace keywall
