/* SPDX-License-Identifier: Apache-2.0 */
/* Choosing the back end, and the keys. */
#ifndef KEYWALL_MONITOR_ENTRY_KEYS_H
#define KEYWALL_MONITOR_ENTRY_KEYS_H

/* Fills in the keys and rights of kw_fixed, and leaves those keys open. */
void kw_keys_start_up(void);

#endif
