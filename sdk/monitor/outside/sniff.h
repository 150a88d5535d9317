/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_MONITOR_OUTSIDE_SNIFF_H
#define KEYWALL_MONITOR_OUTSIDE_SNIFF_H

#include "sdk/abi/tls.h"

/* For "keywall learn": counts the file if it looks as if it holds a private key. */
void kw_sniff_key(long directory, const char *path, char scratch[KW_TLS_MAX_PATH]);

#endif
