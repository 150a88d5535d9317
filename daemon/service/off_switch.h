// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace keywall::service {

// Whether the kernel command line says "keywall=off". The last "keywall=" counts.
bool is_switched_off();

constexpr const char *switched_off_notice =
    "keywall=off is on the kernel command line, so nothing is protected";

} // namespace keywall::service
