// SPDX-License-Identifier: Apache-2.0
// What the current function's finished RTL does that matters to its return address.
#pragma once

#include <vector>

class rtx_insn;

namespace keywall::gcc {

struct Survey {
    std::vector<rtx_insn *> exits;
    std::vector<rtx_insn *> calls;
    // The calls that return, and may have changed r11 when they do.
    std::vector<rtx_insn *> r11_losses;
    bool uses_r10 = false;
    bool uses_r11 = false;
    bool uses_rbp = false;
    // Control can come back from a call at another place, as with an exception or longjmp.
    bool is_reentered = false;
};

bool mentions(const rtx_insn *insn, unsigned number);

Survey survey_function();

// How many of r11_losses one run of the function makes, by GCC's estimate or a profile. This needs
// the control flow graph.
double expected_r11_losses();

} // namespace keywall::gcc
