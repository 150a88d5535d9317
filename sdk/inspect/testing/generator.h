// SPDX-License-Identifier: Apache-2.0
// Makes runnable functions that are dense with sequences, in every field of an instruction.
#pragma once

#include "sdk/inspect/testing/machine.h"

namespace keywall::inspect {

// Each seed gives a few instructions, so a failing list can be shrunk.
Bytes generate_function(const std::vector<uint64_t> &seeds);

} // namespace keywall::inspect
