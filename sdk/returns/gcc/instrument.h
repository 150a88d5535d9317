// SPDX-License-Identifier: Apache-2.0
// Adds the sequences to finished RTL, so that the compiler's own code stays as it would have been.
#pragma once

#include "sdk/returns/gcc/options.h"

namespace keywall::gcc {

bool is_kernel_code();

// For the current function.
void instrument_function(const Options &options, bool in_scope);

// Writes what the unit's functions refer to.
void finish_unit();

} // namespace keywall::gcc
