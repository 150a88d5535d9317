/* SPDX-License-Identifier: Apache-2.0 */
/* What the CPU offers. CPUID is slow in a virtual machine, so it is asked once. */
#ifndef KEYWALL_MONITOR_BASE_CPU_H
#define KEYWALL_MONITOR_BASE_CPU_H

#include "sdk/monitor/base/sys.h"

struct kw_cpu {
    bool keys;
    bool avx2;      /* With BMI1 and BMI2, which the pku gates use too. */
    bool apx;       /* Its encodings and registers are unknown to the scanner and the gates. */
    size_t fp_size; /* The most that the registers take in a signal frame. */
};

extern struct kw_cpu kw_cpu;

/* Also fills the CPU's part of kw_fixed. */
void kw_cpu_start_up(void);

#endif
