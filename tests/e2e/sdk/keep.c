/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/sdk/keep.h"

#include <pthread.h>
#include <string.h>

struct state {
    uintptr_t secret;
    long count;
};

static uintptr_t data = 1;
static long constructed;

__attribute__((constructor)) static void construct(void)
{
    constructed += 100;
}

KW_ENTRY(DOMAIN, uintptr_t *, keep_hide, const char *place)
{
    struct state *state = kw_state(sizeof(*state));
    volatile uintptr_t stack[512];
    volatile uintptr_t *volatile where = &state->secret;
    if (strcmp(place, "heap") == 0)
        where = kw_alloc(sizeof(*where));
    else if (strcmp(place, "data") == 0)
        where = &data;
    else if (strcmp(place, "stack") == 0)
        where = stack;
    *where = SECRET;
    return (uintptr_t *)where;
}

KW_ENTRY(DOMAIN, long, keep_sum, long a, long b, long c, long d, long e, long f)
{
    return a + 10 * b + 100 * c + 1000 * d + 10000 * e + 100000 * f;
}

KW_ENTRY(DOMAIN, long, keep_count, void)
{
    struct state *state = kw_state(sizeof(*state));
    return constructed + __atomic_add_fetch(&state->count, 1, __ATOMIC_RELAXED);
}

static int is_all(const unsigned char *bytes, size_t size, unsigned char value)
{
    for (size_t i = 0; i < size; i++) {
        if (((const volatile unsigned char *)bytes)[i] != value)
            return 0;
    }
    return 1;
}

KW_ENTRY(DOMAIN, long, keep_churn, long seed)
{
    size_t size = 1 + (size_t)seed % 100;
    unsigned char *block = kw_alloc(size);
    kw_handle handle = kw_handle_open(block, 1, kw_free);
    int fresh = is_all(block, size, 0);
    memset(kw_handle_get(handle, 1), (int)seed, size);
    kw_handle_put(handle);
    int kept = is_all(block, size, (unsigned char)seed);
    return kw_handle_close(handle, 1) == KW_OK && fresh && kept ? seed * 3 : -1;
}

KW_ENTRY(DOMAIN, long, keep_leftovers, void)
{
    enum { LINKS = 2 * sizeof(void *), BLOCKS = 3 };
    long leftovers = 0;
    for (int round = 0; round < 2; round++) {
        for (size_t size = 24; size < 1500000; size += size / 2) {
            unsigned char *blocks[BLOCKS];
            for (int i = 0; i < BLOCKS; i++) {
                blocks[i] = kw_alloc(size);
                leftovers += !is_all(blocks[i], size, 0);
                memset(blocks[i], 0xa5, size);
            }
            for (int i = 0; i < BLOCKS; i++) {
                kw_free(blocks[i]);
                leftovers += !is_all(blocks[i] + LINKS, size - LINKS, 0);
            }
        }
    }
    return leftovers;
}

KW_ENTRY(DOMAIN, long, keep_fill_heap, void)
{
    long kibibytes = 0;
    while (kw_alloc(1024))
        kibibytes++;
    return kibibytes;
}

KW_ENTRY(DOMAIN, int, keep_copy, void *to, const void *from, size_t size)
{
    char inside[64];
    if (size > sizeof(inside))
        return kw_check_buffer(from, size);
    int error = kw_copy_in(inside, from, size);
    return error ? error : kw_copy_out(to, inside, size);
}

KW_ENTRY(DOMAIN, kw_handle, keep_open, long value, unsigned type)
{
    long *object = kw_alloc(2 * sizeof(*object));
    object[1] = value;
    return kw_handle_open(object, type, kw_free);
}

KW_ENTRY(DOMAIN, long, keep_read, kw_handle handle, unsigned type)
{
    const long *object = kw_handle_get(handle, type);
    if (!object)
        return KW_ERROR_HANDLE;
    long value = object[1];
    kw_handle_put(handle);
    return value;
}

KW_ENTRY(DOMAIN, int, keep_close, kw_handle handle, unsigned type)
{
    return kw_handle_close(handle, type);
}

KW_ENTRY(DOMAIN, long, keep_read_around, kw_handle handle, kw_function callback)
{
    const long *object = kw_handle_get(handle, 1);
    kw_call_out(callback, handle, 1, 0, 0);
    long value = object[1];
    kw_handle_put(handle);
    return value;
}

#define SPREAD_SECRET()                                                                            \
    volatile uintptr_t spread[16];                                                                 \
    for (int i = 0; i < 16; i++)                                                                   \
        spread[i] = SECRET;                                                                        \
    __asm__ volatile(".irp n, 0, 1, 2, 7, 8, 15; movq %0, %%xmm\\n; .endr;"                        \
                     ".irp r, rbx, r10, r11, r12, r15; mov %0, %%\\r; .endr"                       \
                     :                                                                             \
                     : "m"(spread[0])                                                              \
                     : "xmm0", "xmm1", "xmm2", "xmm7", "xmm8", "xmm15", "rbx", "r10", "r11",       \
                       "r12", "r15")

KW_ENTRY(DOMAIN, long, keep_call_out, kw_function function, long a, long b)
{
    SPREAD_SECRET();
    return (long)kw_call_out(function, (uintptr_t)a, (uintptr_t)b, 0, 0) + (spread[1] != SECRET);
}

KW_ENTRY(DOMAIN, long, keep_call_gate, long (*gate)(void))
{
    SPREAD_SECRET();
    return gate() + (spread[1] != SECRET);
}

KW_ENTRY(DOMAIN, long, keep_return, void)
{
    SPREAD_SECRET();
    __asm__ volatile(".irp r, rcx, rdx, rsi, rdi, r8, r9; mov %0, %%\\r; .endr"
                     :
                     : "m"(spread[0])
                     : "rcx", "rdx", "rsi", "rdi", "r8", "r9");
    return 0;
}

KW_ENTRY(DOMAIN, void, keep_return_nothing, void)
{
    __asm__ volatile("" : : "a"(SECRET));
}

KW_ENTRY(DOMAIN, char, keep_return_a_byte, void)
{
    long whole = SECRET;
    __asm__("" : "+a"(whole));
    return (char)whole;
}

/* The control: what that function leaves in its register when no gate trims it. */
KW_ENTRY(DOMAIN, long, keep_return_it_whole, void)
{
    long (*volatile body)(void) = (long (*)(void))(kw_function)keep_return_a_byte;
    return body();
}

KW_ENTRY(DOMAIN, long, keep_spin_until, const volatile int *flag)
{
    SPREAD_SECRET();
    while (!*flag)
        continue;
    return spread[1] == SECRET;
}

/* A protected library has no pthread_create, and calls out to make a thread. */
#pragma weak pthread_create

KW_ENTRY(DOMAIN, long, keep_thread, void *(*start)(void *), void *argument)
{
    pthread_t thread;
    return pthread_create && pthread_create(&thread, NULL, start, argument) == 0 ? (long)thread : 0;
}

KW_ENTRY(DOMAIN, long, keep_transfer, volatile int *stuck)
{
    volatile long *accounts = kw_shared_begin(NULL);
    if (kw_shared_save((void *)accounts, 2 * sizeof(*accounts)) != KW_OK ||
        kw_shared_save(&data, sizeof(data)) != KW_ERROR_BUFFER ||
        kw_shared_save((void *)accounts, 64 << 10) != KW_ERROR_NO_MEMORY)
        return -1;
    accounts[0]++;
    while (stuck)
        *stuck = 1;
    accounts[1]--;
    long sum = accounts[0] + accounts[1];
    kw_shared_commit();
    return sum;
}

KW_ENTRY(DOMAIN, long, keep_transfers, void)
{
    long count = *(long *)kw_shared_begin(NULL);
    kw_shared_commit();
    return count;
}

KW_ENTRY(DOMAIN, void *, keep_shared, void)
{
    void *shared = kw_shared_begin(NULL);
    if (shared)
        kw_shared_commit();
    return shared;
}
