// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace keywall::gcc {

// Makes rbp the register allocator's last choice. A function that saves it must shadow it too, and
// each value that it holds for a caller costs the callees a shadow write.
void allocate_rbp_last();

} // namespace keywall::gcc
