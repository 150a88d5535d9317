/* SPDX-License-Identifier: Apache-2.0 */
/* Choosing the back end, and the keys. */
#ifndef KEYWALL_MONITOR_KEYS_H
#define KEYWALL_MONITOR_KEYS_H

#include <stdbool.h>

/* Fills in the keys and rights of kw_fixed, and leaves those keys open. */
void kw_keys_start_up(void);

/* Whether the program may not name this key in a system call. */
bool kw_key_is_ours(long pkey);

#endif
