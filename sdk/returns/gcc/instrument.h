// SPDX-License-Identifier: Apache-2.0
// Adds the sequences to finished RTL, where no optimisation can move or drop them.
#pragma once

#include "sdk/returns/gcc/options.h"

namespace keywall::gcc {

bool is_kernel_code();

// What only earlier passes can tell of a function.
struct Earlier {
    bool is_in_scope = false;
    double expected_r11_losses = 0;
};

// For the current function.
void instrument_function(const Options &options, const Earlier &earlier);

// Writes what the unit's functions refer to.
void finish_unit();

} // namespace keywall::gcc
