// SPDX-License-Identifier: Apache-2.0
#include "sdk/returns/gcc/frame_pointer.h"

#include <algorithm>

#include "sdk/returns/gcc/gcc.h"

namespace keywall::gcc {

// GCC builds these tables anew for a function with a target attribute.
void allocate_rbp_last()
{
    for (int kind = 0; kind < N_REG_CLASSES; kind++) {
        short *first = ira_class_hard_regs[kind];
        short *end = first + ira_class_hard_regs_num[kind];
        std::stable_partition(first, end, [](short number) { return number != BP_REG; });
        for (const short *at = first; at != end; at++)
            ira_class_hard_reg_index[kind][*at] = static_cast<short>(at - first);
    }
}

} // namespace keywall::gcc
