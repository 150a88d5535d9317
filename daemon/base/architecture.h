// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace keywall {

// Domains and hooks exist only there. On arm64, Keywall signs return addresses.
#if defined(__x86_64__)
constexpr bool is_x86 = true;
#else
constexpr bool is_x86 = false;
#endif

} // namespace keywall
