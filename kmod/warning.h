/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_WARNING_H
#define KEYWALL_WARNING_H

/* Takes the trap out of the fault handler's spent warning. The canary has run. */
void kw_warning_bypass(void);
void kw_warning_restore(void);

#endif
