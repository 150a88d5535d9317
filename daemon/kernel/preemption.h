// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace keywall {

// Such a kernel skips a tracing hook on a CPU where another task was preempted inside it.
bool is_fully_preemptible();

} // namespace keywall
