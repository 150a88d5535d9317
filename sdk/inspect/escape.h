/* SPDX-License-Identifier: Apache-2.0 */
/* The scanner's inner loop: finds two-byte opcodes, which begin with the escape byte 0F. */
#ifndef KEYWALL_INSPECT_ESCAPE_H
#define KEYWALL_INSPECT_ESCAPE_H

#include "sdk/inspect/scan.h"

#define KW_ESCAPE 0x0f

/* The first offset from `from` on of a 0F that is followed by `one` or `other`; else `size`. */
size_t kw_find_escape(enum kw_scanner scanner, const uint8_t *bytes, size_t size, size_t from,
                      uint8_t one, uint8_t other);

#endif
