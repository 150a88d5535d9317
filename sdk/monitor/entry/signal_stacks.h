/* SPDX-License-Identifier: Apache-2.0 */
/* Finding a place for the threads' signal stacks, and out how the kernel uses one. */
#ifndef KEYWALL_MONITOR_ENTRY_SIGNAL_STACKS_H
#define KEYWALL_MONITOR_ENTRY_SIGNAL_STACKS_H

/* Also gives the thread the rights outside. */
void kw_signal_stacks_start_up(void);

#endif
