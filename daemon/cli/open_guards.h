// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/cli/processes.h"

namespace keywall::cli {

// For each cause that keeps a domain below "full": whom it concerns, its guards, and its remedy.
void print_open_guards(const Processes &processes);

} // namespace keywall::cli
