// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/base/result.h"

struct bpf_object;

namespace keywall {

// Makes every call that private-files and allow-syscalls govern, on files and sockets of its own.
// Fails unless each loaded hook of the object has run by then. The hooks must be attached.
Result<> see_each_hook_fire(const bpf_object &object);

} // namespace keywall
