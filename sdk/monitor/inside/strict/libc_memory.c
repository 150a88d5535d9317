/* SPDX-License-Identifier: Apache-2.0 */
/* A protected library's allocator and mem functions. Every block is wiped when it is freed. */
#include "sdk/include/keywall.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/strict/api.h"
#include "sdk/monitor/inside/strict/exports.h"
#include "sdk/monitor/memory/heap.h"
#include "sdk/monitor/report/report.h"

static void *fail_with(int error)
{
    kw_own_slot()->error = error;
    return NULL;
}

static void *own_malloc(size_t size)
{
    void *block = kw_heap_allocate_wiped(kw_self(), size);
    return block ? block : fail_with(ENOMEM);
}

static void *own_calloc(size_t count, size_t size)
{
    return __builtin_mul_overflow(count, size, &size) ? fail_with(ENOMEM) : own_malloc(size);
}

static void *own_realloc(void *block, size_t size)
{
    if (!block)
        return own_malloc(size);
    size_t had = kw_heap_block_size(kw_self(), block);
    if (size <= had && size >= had / 2)
        return block;
    void *moved = size ? own_malloc(size) : NULL;
    if (size && !moved)
        return size <= had ? block : NULL;
    if (moved)
        memcpy(moved, block, kw_min(size, had));
    kw_free(block);
    return moved;
}

static void *own_reallocarray(void *block, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size))
        return fail_with(ENOMEM);
    return own_realloc(block, size);
}

static int own_posix_memalign(void **out, size_t alignment, size_t size)
{
    if (!alignment || (alignment & (alignment - 1)))
        return EINVAL;
    void *block = kw_heap_allocate_aligned(kw_self(), alignment, size);
    if (block)
        *out = block;
    return block ? 0 : ENOMEM;
}

static void *own_aligned_alloc(size_t alignment, size_t size)
{
    void *block = NULL;
    int error = own_posix_memalign(&block, alignment, size);
    return error ? fail_with(error) : block;
}

static char *own_strndup(const char *text, size_t limit)
{
    size_t size = kw_length_within(text, limit) + 1;
    char *copy = own_malloc(size);
    if (copy)
        kw_copy_text(copy, size, text);
    return copy;
}

static char *own_strdup(const char *text)
{
    return own_strndup(text, SIZE_MAX);
}

static void *own_memchr(const void *bytes, int byte, size_t size)
{
    for (const unsigned char *at = bytes; size; at++, size--) {
        if (*at == (unsigned char)byte)
            return (void *)at;
    }
    return NULL;
}

static void own_explicit_bzero(void *bytes, size_t size)
{
    memset(bytes, 0, size);
}

static void swap(char *a, char *b, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

typedef int comparison(const void *, const void *);

static void sift_down(char *items, size_t at, size_t count, size_t size, comparison *compare)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && compare(items + child * size, items + (child + 1) * size) < 0;
        if (compare(items + at * size, items + child * size) >= 0)
            return;
        swap(items + at * size, items + child * size, size);
    }
}

/* A heap sort, which needs no memory and has no slow case. */
static void own_qsort(char *items, size_t count, size_t size, comparison *compare)
{
    for (size_t at = count / 2; at > 0; at--)
        sift_down(items, at - 1, count, size, compare);
    for (; count > 1; count--) {
        swap(items, items + (count - 1) * size, size);
        sift_down(items, 0, count - 1, size, compare);
    }
}

/* For _FORTIFY_SOURCE. */
static size_t fitting(size_t size, size_t room)
{
    if (size > room)
        kw_crash("code in domain \"%s\" overflowed a buffer", kw_self()->rule->name);
    return size;
}

static void *checked_move(void *to, const void *from, size_t size, size_t room)
{
    return memmove(to, from, fitting(size, room));
}

static void *checked_set(void *to, int byte, size_t size, size_t room)
{
    return memset(to, byte, fitting(size, room));
}

static void checked_zero(void *to, size_t size, size_t room)
{
    memset(to, 0, fitting(size, room));
}

static char *checked_copy_text(char *to, const char *from, size_t room)
{
    return checked_move(to, from, strlen(from) + 1, room);
}

static char *checked_append(char *to, const char *from, size_t room)
{
    size_t length = fitting(strlen(to), room);
    checked_copy_text(to + length, from, room - length);
    return to;
}

const struct kw_export kw_memory_exports[] = {
    KW_OWN(malloc),
    KW_OWN(calloc),
    KW_OWN(realloc),
    KW_OWN(reallocarray),
    KW_OWN(posix_memalign),
    KW_OWN(aligned_alloc),
    KW_OWN(strdup),
    KW_OWN(strndup),
    KW_OWN(memchr),
    KW_OWN(qsort),
    KW_OWN(explicit_bzero),
    KW_EXPORT("free", kw_free),
    KW_EXPORT("memcpy", memcpy),
    KW_EXPORT("memmove", memmove),
    KW_EXPORT("memset", memset),
    KW_EXPORT("memcmp", memcmp),
    KW_EXPORT("bcmp", memcmp),
    KW_EXPORT("__memcpy_chk", checked_move),
    KW_EXPORT("__memmove_chk", checked_move),
    KW_EXPORT("__memset_chk", checked_set),
    KW_EXPORT("__explicit_bzero_chk", checked_zero),
    KW_EXPORT("__strcpy_chk", checked_copy_text),
    KW_EXPORT("__strcat_chk", checked_append),
    {NULL, NULL},
};
