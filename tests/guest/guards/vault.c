/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/guest/guards/vault.h"

#include <sys/random.h>

#ifdef BARE
#include <string.h>
extern long *bare_pages;
#define KW_ENTRY(domain, result, name, ...) result name(__VA_ARGS__)
#define kw_state(size) bare_pages
#define kw_alloc(size) bare_pages
#define kw_call_out(function, ...) (function)()
#define kw_copy_in(to, from, size) !memcpy(to, from, size)
#define DATA (bare_pages + 512)
#else
#include <keywall.h>
static _Alignas(4096) long data[512] = {1};
#define DATA data
#endif

/* Computed, so that the canary is in no file and no register until it is asked for. */
static long canary(void)
{
    volatile long inverse = ~CANARY;
    return ~inverse;
}

static long spin(volatile int *inside, const volatile int *stop)
{
    register long held __asm__("r8") = canary();
    *inside = 1;
    while (!*stop)
        __asm__ volatile("pause" : "+r"(held));
    return 0;
}

static __attribute__((noinline)) long leave_on_stack(void)
{
    volatile long deep[256];
    volatile long *place = deep;
    *place = canary();
    __asm__("" : "+r"(place));
    return (long)place;
}

static long flags(void)
{
    unsigned mxcsr;
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr));
    return (long)(__builtin_ia32_readeflags_u64() | (unsigned long)mxcsr << 32);
}

KW_ENTRY("vault", long, vault_serve, long request, long a, long b)
{
    long word = 0;
    long *place;
    switch (request) {
    case VAULT_PLACE:
        place = a ? DATA : kw_state(sizeof(long));
        *place = canary();
        return (long)place;
    case VAULT_INTACT:
        return *(long *)a == canary();
    case VAULT_SPIN:
        return spin((int *)a, (int *)b);
    case VAULT_LITTER:
        __asm__ volatile("mov %0, %%r9; movq %0, %%xmm9" : : "r"(canary()) : "r9", "xmm9");
        return 0;
    case VAULT_FLAGS:
        return flags();
    case VAULT_STACK:
        return leave_on_stack();
    case VAULT_CALL_OUT:
        return kw_call_out((void (*)(void))a, 0, 0, 0, 0), 0;
    case VAULT_RANDOM:
        return getrandom(&word, sizeof(word), 0);
    case VAULT_GROW:
        place = kw_alloc((size_t)a);
        for (long at = 0; place && at < a; at += 4096)
            place[at / (long)sizeof(long)] = canary();
        return 0;
    default:
        return kw_copy_in(&word, (const void *)a, sizeof(word)) ? 0 : word;
    }
}
