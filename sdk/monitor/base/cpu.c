/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/cpu.h"

#include "sdk/monitor/base/state.h"

#include <cpuid.h>

#define LEAF_FEATURES 7
#define LEAF_XSAVE 0xd
#define XCR0_AVX 0x06U
#define XCR0_AVX512 0xe0U
#define XCR0_APX 0x80000U
#define MXCSR_DEFAULT 0x1f80

struct kw_cpu kw_cpu;

void kw_cpu_start_up(void)
{
    unsigned a, b, c, d;
    kw_fixed.mxcsr = MXCSR_DEFAULT;
    kw_cpu.fp_size = 512;
    __cpuid(1, a, b, c, d);
    if (!(c & bit_OSXSAVE))
        return;

    unsigned enabled;
    /* In one piece, because a test stands in for other CPUs by replacing these five bytes. */
    __asm__("xor %%ecx, %%ecx; xgetbv" : "=a"(enabled), "=c"(c), "=d"(d) : : "cc");
    kw_cpu.apx = enabled & XCR0_APX;
    kw_fixed.avx = (enabled & XCR0_AVX) == XCR0_AVX;
    __cpuid_count(LEAF_XSAVE, 0, a, b, c, d);
    kw_cpu.fp_size = b + sizeof(uint32_t); /* The kernel adds an end marker. */

    __cpuid_count(LEAF_FEATURES, 0, a, b, c, d);
    unsigned wanted = bit_AVX2 | bit_BMI | bit_BMI2;
    kw_cpu.avx2 = kw_fixed.avx && (b & wanted) == wanted;
    kw_fixed.avx512 = (enabled & XCR0_AVX512) == XCR0_AVX512 && (b & bit_AVX512VL);
    kw_cpu.keys = (c & bit_OSPKE) && (enabled >> KW_XSTATE_PKRU & 1);
    if (kw_cpu.keys)
        __cpuid_count(LEAF_XSAVE, KW_XSTATE_PKRU, a, kw_fixed.pkru_offset, c, d);
}
