/* SPDX-License-Identifier: Apache-2.0 */
/* Wraps machine code in the smallest ELF file that declares it as a function. */
#ifndef KEYWALL_INSPECT_TESTING_SAMPLE_H
#define KEYWALL_INSPECT_TESTING_SAMPLE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Both the code's offset and its address. */
#define SAMPLE_CODE 4096

/* Writes SAMPLE_CODE + size bytes. The last `padding` of them lie between two functions. */
void sample_write(uint8_t *image, const uint8_t *code, size_t size, size_t padding);

#ifdef __cplusplus
}
#endif

#endif
