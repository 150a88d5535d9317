// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/verbs.h"

namespace keywall::cli {

int version(CommandLine &line)
{
    if (const auto status = line.parse())
        return *status;
    fmt::print("keywall {}\n", KEYWALL_VERSION);
    return 0;
}

} // namespace keywall::cli
