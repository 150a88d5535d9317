/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Finds the byte sequences that change a thread's rights or identity, at any offset:
 *
 *   WRPKRU     0F 01 EF
 *   XRSTOR     0F AE /5 with a memory operand
 *   WRFSBASE   F3, any further prefixes, 0F AE /2 with a register operand
 *
 * Like all of sdk/inspect, this needs only memcpy, memmove, memset and memcmp, and keeps no state.
 */
#ifndef KEYWALL_INSPECT_SCAN_H
#define KEYWALL_INSPECT_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The longest sequence: a WRFSBASE with twelve prefixes. A longer instruction faults. */
#define KW_SEQUENCE_MAX 15
/* From the 0F byte to the end of any sequence. */
#define KW_SEQUENCE_CORE 3

enum kw_sequence { KW_WRPKRU = 1, KW_XRSTOR, KW_WRFSBASE };

enum kw_scanner { KW_SCANNER_PORTABLE, KW_SCANNER_AVX2 };

struct kw_hit {
    size_t offset;   /* Of the 0F byte. */
    size_t prefixes; /* How many bytes before it belong to the sequence: back to the nearest F3. */
    enum kw_sequence sequence;
};

/* The fastest scanner that this CPU runs. CPUID is slow in a virtual machine: keep the answer. */
enum kw_scanner kw_best_scanner(void);

/*
 * Finds the first sequence that lies wholly in bytes[0, size) and has its 0F at `from` or later.
 * Reads nothing outside the buffer. Continue from hit->offset + 1.
 */
bool kw_scan(enum kw_scanner scanner, const uint8_t *bytes, size_t size, size_t from,
             struct kw_hit *hit);

/*
 * Whether a sequence would cross the seam if `after` directly followed `before`. Reads at most
 * KW_SEQUENCE_MAX - 1 bytes on each side of the seam.
 */
bool kw_scan_seam(const uint8_t *before, size_t before_size, const uint8_t *after,
                  size_t after_size);

/* "wrpkru", "xrstor" or "wrfsbase". */
const char *kw_sequence_name(enum kw_sequence sequence);

#ifdef __cplusplus
}
#endif

#endif
