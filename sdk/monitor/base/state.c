/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/state.h"

#include "sdk/monitor/base/domain.h"

struct kw_fixed kw_fixed __attribute__((section(".kw_fixed")));
__thread struct kw_local kw_local;

/* From sections.ld. */
extern char kw_guarded_start[], kw_guarded_end[];

struct kw_range kw_guarded_range(void)
{
    return kw_between((uintptr_t)kw_guarded_start, (uintptr_t)kw_guarded_end);
}

#define AT(type, field, offset) _Static_assert(offsetof(struct type, field) == (offset), #offset)

AT(kw_fixed, outside, KW_FIXED_OUTSIDE);
AT(kw_fixed, ours, KW_FIXED_OURS);
AT(kw_fixed, avx512, KW_FIXED_AVX512);
AT(kw_fixed, avx, KW_FIXED_AVX);
AT(kw_fixed, mxcsr, KW_FIXED_MXCSR);
AT(kw_fixed, signal_stacks.start, KW_FIXED_SIGNAL_STACKS);
AT(kw_fixed, signal_stacks.size, KW_FIXED_SIGNAL_STACKS_SIZE);
AT(kw_fixed, threads.start, KW_FIXED_THREADS);
AT(kw_fixed, back_end.thread_rights, KW_FIXED_THREAD_RIGHTS);
AT(kw_fixed, frame_offset, KW_FIXED_FRAME_OFFSET);
AT(kw_fixed, shadow_no_write, KW_FIXED_SHADOW_NO_WRITE);
AT(kw_fixed, domains, KW_FIXED_DOMAINS);
AT(kw_domain, inside, KW_DOMAIN_INSIDE);
AT(kw_domain, open, KW_DOMAIN_OPEN);
AT(kw_domain, slot_mask, KW_DOMAIN_SLOT_MASK);
AT(kw_domain, stack_shift, KW_DOMAIN_STACK_SHIFT);
AT(kw_domain, slots, KW_DOMAIN_SLOTS);
AT(kw_domain, entries, KW_DOMAIN_ENTRIES);
AT(kw_domain, stacks.start, KW_DOMAIN_STACKS);
AT(kw_domain, stacks.size, KW_DOMAIN_STACKS_SIZE);
AT(kw_domain, callout, KW_DOMAIN_CALLOUT);
AT(kw_domain, by_protect, KW_DOMAIN_BY_PROTECT);
AT(kw_domain, by_strict, KW_DOMAIN_BY_STRICT);
AT(kw_slot, state, KW_SLOT_STATE);
AT(kw_slot, idle, KW_SLOT_IDLE);
AT(kw_slot, caller_sp, KW_SLOT_CALLER_SP);
AT(kw_slot, caller_rbx, KW_SLOT_CALLER_RBX);
AT(kw_slot, top, KW_SLOT_TOP);
AT(kw_slot, suspended_sp, KW_SLOT_SUSPENDED_SP);
AT(kw_slot, caller_mxcsr, KW_SLOT_CALLER_MXCSR);
AT(kw_slot, selector, KW_SLOT_SELECTOR);
AT(kw_local, confined_sp, KW_LOCAL_CONFINED_SP);
AT(kw_local, hints, 0);
AT(kw_local, view, KW_LOCAL_VIEW);
_Static_assert(sizeof(struct kw_domain) == KW_DOMAIN_SIZE, "KW_DOMAIN_SIZE");
_Static_assert(sizeof(struct kw_slot) == 1 << KW_SLOT_SHIFT, "KW_SLOT_SHIFT");
_Static_assert(KW_MONITOR == KW_MAX_DOMAINS, "KW_MONITOR");
