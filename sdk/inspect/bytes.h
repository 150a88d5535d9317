/* SPDX-License-Identifier: Apache-2.0 */
/* Unaligned little-endian access, and the only libc functions that sdk/inspect may call. */
#ifndef KEYWALL_INSPECT_BYTES_H
#define KEYWALL_INSPECT_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The built-ins are inlined for small sizes even in a freestanding build. */
#define kw_copy __builtin_memcpy
#define kw_copy_overlapping __builtin_memmove
#define kw_fill __builtin_memset
#define kw_compare __builtin_memcmp

static inline uint32_t kw_load32(const uint8_t *bytes)
{
    uint32_t value;
    kw_copy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t kw_load64(const uint8_t *bytes)
{
    uint64_t value;
    kw_copy(&value, bytes, sizeof value);
    return value;
}

/* Sign-extended, for address arithmetic modulo 2^64. */
static inline uint64_t kw_load_signed32(const uint8_t *bytes)
{
    return (uint64_t)(int64_t)(int32_t)kw_load32(bytes);
}

static inline bool kw_fits_signed32(uint64_t value)
{
    return value + UINT64_C(0x80000000) <= UINT32_MAX;
}

/* Whether start <= value < start + size. */
static inline bool kw_within(uint64_t value, uint64_t start, uint64_t size)
{
    return value - start < size;
}

static inline uint64_t kw_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t kw_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
