/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Applies a plan to a copy of the file, for use without a monitor. Nothing moves: trampolines and a
 * longer program header table go into new segments at the end, and an executable segment is split
 * around its data pages.
 */
#ifndef KEYWALL_INSPECT_OUTPUT_H
#define KEYWALL_INSPECT_OUTPUT_H

#include "sdk/inspect/plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What to give kw_plan_finish() for both addresses. The plan must be made without `guards`. */
uint64_t kw_output_trampoline_address(const struct kw_elf *elf);

size_t kw_output_size(const struct kw_elf *elf, const struct kw_plan *plan);

/*
 * Fills kw_output_size() bytes from a finished plan with no refusals, then reads the result afresh
 * and scans it. Returns NULL, or a static string that says why the output is unusable.
 */
const char *kw_output_write(const struct kw_elf *elf, const struct kw_plan *plan, uint8_t *output);

#ifdef __cplusplus
}
#endif

#endif
