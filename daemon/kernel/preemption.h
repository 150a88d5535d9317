// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace keywall {

// False only if the kernel is known to run a hook to its end. Only root can know that of most.
bool kernel_may_preempt();

// PREEMPT_RT.
bool kernel_is_real_time();

} // namespace keywall
