// SPDX-License-Identifier: Apache-2.0
#include "sdk/returns/gcc/survey.h"

#include <limits>

#include "sdk/returns/gcc/gcc.h"

namespace keywall::gcc {
namespace {

bool holds(const_rtx whole, unsigned number)
{
    subrtx_iterator::array_type array;
    FOR_EACH_SUBRTX(part, array, whole, ALL)
    {
        if (*part != nullptr && REG_P(*part) && REGNO(*part) <= number && number < END_REGNO(*part))
            return true;
    }
    return false;
}

// GCC knows the registers of a callee that it has compiled already, the plugin's among them.
bool loses_r11(const rtx_insn *insn)
{
    return CALL_P(insn) && !SIBLING_CALL_P(insn) &&
           find_reg_note(insn, REG_NORETURN, NULL_RTX) == NULL_RTX &&
           insn_callee_abi(insn).clobbers_at_least_part_of_reg_p(R11_REG);
}

} // namespace

bool mentions(const rtx_insn *insn, unsigned number)
{
    return holds(PATTERN(insn), number) ||
           (CALL_P(insn) && holds(CALL_INSN_FUNCTION_USAGE(insn), number));
}

Survey survey_function()
{
    Survey found;
    found.uses_r11 = crtl->profile;
    found.is_reentered = cfun->calls_setjmp || cfun->has_nonlocal_label;
    for (rtx_insn *insn = get_insns(); insn != nullptr; insn = NEXT_INSN(insn)) {
        if (!NONDEBUG_INSN_P(insn))
            continue;
        if (CALL_P(insn) ? SIBLING_CALL_P(insn) : returnjump_p(insn) != 0)
            found.exits.push_back(insn);
        else if (CALL_P(insn))
            found.calls.push_back(insn);
        if (loses_r11(insn))
            found.r11_losses.push_back(insn);
        found.uses_r10 |= mentions(insn, R10_REG);
        found.uses_r11 |= mentions(insn, R11_REG) || GET_CODE(PATTERN(insn)) == ASM_INPUT ||
                          asm_noperands(PATTERN(insn)) >= 0;
        found.uses_rbp |= mentions(insn, BP_REG) && fixed_regs[BP_REG] == 0;
        found.is_reentered |= can_throw_internal(insn);
    }
    return found;
}

double expected_r11_losses()
{
    const profile_count runs = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
    double sum = 0;
    basic_block block = nullptr;
    FOR_EACH_BB_FN(block, cfun)
    {
        const rtx_insn *insn = nullptr;
        FOR_BB_INSNS(block, insn)
        {
            bool known = true;
            if (loses_r11(insn))
                sum += block->count.to_sreal_scale(runs, &known).to_double();
            if (!known)
                return std::numeric_limits<double>::infinity();
        }
    }
    return sum;
}

} // namespace keywall::gcc
