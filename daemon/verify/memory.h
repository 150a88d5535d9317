// SPDX-License-Identifier: Apache-2.0
// Searching a live process, through /proc. It needs no daemon, and trusts nothing in the process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "daemon/verify/secrets.h"

namespace keywall::verify {

// For each secret, how often one of its needles stands in memory that is not a domain's: that is,
// in readable mappings under the default protection key. Fails with ESRCH if the process is gone.
Result<std::vector<size_t>> count_copies(pid_t process, const std::vector<Secret> &secrets,
                                         uint64_t most_of_a_mapping = UINT64_MAX);

} // namespace keywall::verify
