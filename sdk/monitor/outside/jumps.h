/* SPDX-License-Identifier: Apache-2.0 */
/* Leaving a domain by longjmp. */
#ifndef KEYWALL_MONITOR_OUTSIDE_JUMPS_H
#define KEYWALL_MONITOR_OUTSIDE_JUMPS_H

#include <setjmp.h>

/* Stand in for libc's longjmp family and __longjmp_chk. */
_Noreturn void kw_longjmp(struct __jmp_buf_tag *target, int value);
_Noreturn void kw_longjmp_checked(struct __jmp_buf_tag *target, int value);

#endif
