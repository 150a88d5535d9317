/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/inspect/escape.h"

#include "sdk/inspect/bytes.h"

#include <cpuid.h>

/* Vectors in the compiler's own notation: the narrow one needs nothing beyond the base ISA. */
typedef char narrow __attribute__((vector_size(16)));
typedef char wide __attribute__((vector_size(32)));

#define AVX2 __attribute__((target("avx2")))

/* The hardware prefetcher stops at each page boundary; this keeps memory busy across them. */
enum { PREFETCH_DISTANCE = 2048, CACHE_LINE = 64 };

enum kw_scanner kw_best_scanner(void)
{
    enum { XCR0_SSE_AND_AVX = 6 };
    unsigned eax, ebx, ecx, edx;

    /* A CPU with XSAVE has leaf 13, so leaf 7 needs no check of its own. */
    __cpuid(1, eax, ebx, ecx, edx);
    if (!(ecx & bit_OSXSAVE) || !(ecx & bit_AVX))
        return KW_SCANNER_PORTABLE;
    __asm__("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    if ((eax & XCR0_SSE_AND_AVX) != XCR0_SSE_AND_AVX)
        return KW_SCANNER_PORTABLE;
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    return ebx & bit_AVX2 ? KW_SCANNER_AVX2 : KW_SCANNER_PORTABLE;
}

static inline AVX2 wide match_wide(const uint8_t *at, char one, char other)
{
    wide first, second;
    kw_copy(&first, at, sizeof first);
    kw_copy(&second, at + 1, sizeof second);
    return (wide)((first == KW_ESCAPE) & ((second == one) | (second == other)));
}

static inline AVX2 uint64_t bits_of(wide low, wide high)
{
    return (uint32_t)__builtin_ia32_pmovmskb256(low) |
           (uint64_t)(uint32_t)__builtin_ia32_pmovmskb256(high) << 32;
}

/* Each skip function returns an offset with no match before it. */
static AVX2 size_t skip_wide(const uint8_t *bytes, size_t size, size_t at, char one, char other)
{
    for (; size - at > 4 * sizeof(wide); at += 4 * sizeof(wide)) {
        const uint8_t *block = bytes + at;
        if (size - at > PREFETCH_DISTANCE + CACHE_LINE) {
            __builtin_prefetch(block + PREFETCH_DISTANCE);
            __builtin_prefetch(block + PREFETCH_DISTANCE + CACHE_LINE);
        }
        wide a = match_wide(block, one, other);
        wide b = match_wide(block + sizeof(wide), one, other);
        wide c = match_wide(block + 2 * sizeof(wide), one, other);
        wide d = match_wide(block + 3 * sizeof(wide), one, other);
        if (!__builtin_ia32_pmovmskb256(a | b | c | d))
            continue;
        if (bits_of(a, b))
            return at + (size_t)__builtin_ctzll(bits_of(a, b));
        return at + 2 * sizeof(wide) + (size_t)__builtin_ctzll(bits_of(c, d));
    }
    return at;
}

static inline narrow match_narrow(const uint8_t *at, char one, char other)
{
    narrow first, second;
    kw_copy(&first, at, sizeof first);
    kw_copy(&second, at + 1, sizeof second);
    return (narrow)((first == KW_ESCAPE) & ((second == one) | (second == other)));
}

static size_t skip_narrow(const uint8_t *bytes, size_t size, size_t at, char one, char other)
{
    for (; size - at > 2 * sizeof(narrow); at += 2 * sizeof(narrow)) {
        narrow any = match_narrow(bytes + at, one, other) |
                     match_narrow(bytes + at + sizeof(narrow), one, other);
        uint64_t halves[2];
        kw_copy(halves, &any, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    return at;
}

size_t kw_find_escape(enum kw_scanner scanner, const uint8_t *bytes, size_t size, size_t from,
                      uint8_t one, uint8_t other)
{
    if (from >= size)
        return size;
    size_t at = scanner == KW_SCANNER_AVX2 ? skip_wide(bytes, size, from, (char)one, (char)other)
                                           : skip_narrow(bytes, size, from, (char)one, (char)other);
    for (; at + 1 < size; at++)
        if (bytes[at] == KW_ESCAPE && (bytes[at + 1] == one || bytes[at + 1] == other))
            return at;
    return size;
}
