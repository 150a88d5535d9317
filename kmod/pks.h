/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_PKS_H
#define KEYWALL_PKS_H

#include <asm/msr.h>

#define KW_MSR_PKRS 0x6e1

bool kw_pks_present(void);
int kw_pks_start(void);
void kw_pks_stop(void);

/* Sets every CPU's rights outside windows. Returns once they all have them. */
void kw_pks_set_closed(u32 rights);

/* Puts this CPU back to those rights. Interrupts are off. */
void kw_pks_reset(void);

/* Opens text for reading on this CPU, or closes it. Preemption is off. */
void kw_pks_open_text(bool open);

#endif
