// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "sdk/returns/gcc/options.h"

namespace keywall::gcc {

// Of the current function, before its expansion to RTL forgets the variables.
bool is_in_scope(Scope scope);

} // namespace keywall::gcc
