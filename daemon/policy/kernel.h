// SPDX-License-Identifier: Apache-2.0
// The "kernel" section of a policy, read straight into what keywall.ko takes.
#pragma once

#include <cstdint>
#include <vector>

#include "daemon/policy/diagnostics.h"
#include "kmod/uapi/keywall.h"

namespace keywall::policy {

class Field;

struct KernelPolicy {
    kw_kernel_policy rules{};
    Position position;
    // By index, to place the module's refusals.
    std::vector<Position> region_positions;
    std::vector<Position> rule_positions;

    [[nodiscard]] Position position_of(const kw_kernel_refusal &refusal) const;
};

// Checks all that doesn't depend on the machine. The result is of no use after an error.
KernelPolicy read_kernel(const Field &field);

// The keys that the loaded module keeps from processes, a bit for each. Needs no privilege.
uint16_t reserved_pkeys_in_force();

} // namespace keywall::policy
