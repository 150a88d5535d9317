/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/imports.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/mirror.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/lookup/runtimes.h"
#include "sdk/monitor/memory/heap.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/tally.h"

static void *fail_with(int error)
{
    *kw_libc.errno_location() = error;
    return NULL;
}

static void *checked(void *block)
{
    return block ? block : fail_with(ENOMEM);
}

/* A library also frees what libc or the program allocated. */
static bool is_own(const struct kw_domain *domain, const void *block)
{
    return kw_contains(domain->heap, (uintptr_t)block);
}

/* The program may hand back a copy in a way that no rule describes, as by SQLite's "%z". */
static bool find_own(const struct kw_domain *domain, void **block)
{
    if (is_own(domain, *block))
        return true;
    *block = (void *)kw_original_of(domain, (uintptr_t)*block);
    return is_own(domain, *block);
}

/* Whether the program called a public allocator to get here. */
static inline bool is_public(const struct kw_domain *domain)
{
    const struct kw_slot *slot =
        kw_has_public[domain->number] ? kw_slot_at(domain, kw_stack_pointer()) : NULL;
    return slot && kw_public_entries[domain->number][slot->selector % KW_MAX_ENTRIES];
}

static inline void *noted(const struct kw_domain *domain, void *block)
{
    if (kw_tally && block)
        kw_tally_allocated(domain, block, kw_heap_block_size(domain, block));
    return checked(block);
}

void *kw_library_malloc(const struct kw_domain *domain, size_t size)
{
    return is_public(domain) ? kw_libc.realloc(NULL, size)
                             : noted(domain, kw_heap_allocate(domain, size));
}

static void *own_calloc(const struct kw_domain *domain, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size))
        return fail_with(ENOMEM);
    if (!is_public(domain))
        return noted(domain, kw_heap_allocate_zeroed(domain, size));
    void *block = kw_libc.realloc(NULL, size);
    return block ? memset(block, 0, size) : NULL;
}

void kw_library_free(const struct kw_domain *domain, void *block)
{
    if (!find_own(domain, &block)) {
        kw_libc.free(block);
        return;
    }
    if (kw_tally)
        kw_tally_freed(domain, kw_heap_block_size(domain, block));
    kw_heap_free(domain, block);
}

/* The library has taken the program's copy for the block, so the copy has the latest bytes. */
static void *resize_copy(const struct kw_domain *domain, const void *copy, void *original,
                         size_t size)
{
    void *block = size ? kw_library_malloc(domain, size) : NULL;
    if (block)
        memcpy(block, copy, kw_min(size, kw_heap_block_size(domain, original)));
    if (block || !size)
        kw_library_free(domain, original);
    return block;
}

static void *own_realloc(const struct kw_domain *domain, void *block, size_t size)
{
    if (!block)
        return kw_library_malloc(domain, size);
    if (!is_own(domain, block)) {
        void *original = block;
        return find_own(domain, &original) ? resize_copy(domain, block, original, size)
                                           : kw_libc.realloc(block, size);
    }
    if (kw_tally)
        kw_tally_freed(domain, kw_heap_block_size(domain, block));
    if (size)
        return noted(domain, kw_heap_resize(domain, block, size));
    kw_heap_free(domain, block);
    return NULL;
}

static void *own_reallocarray(const struct kw_domain *domain, void *block, size_t count,
                              size_t size)
{
    if (__builtin_mul_overflow(count, size, &size))
        return fail_with(ENOMEM);
    return own_realloc(domain, block, size);
}

static size_t own_malloc_usable_size(const struct kw_domain *domain, void *block)
{
    return find_own(domain, &block) ? kw_heap_block_size(domain, block)
                                    : kw_libc.malloc_usable_size(block);
}

static void *own_memalign(const struct kw_domain *domain, size_t alignment, size_t size)
{
    size_t power = 16;
    while (power && power < alignment)
        power *= 2;
    if (!power)
        return fail_with(EINVAL);
    return is_public(domain) ? kw_libc.aligned_alloc(power, size)
                             : noted(domain, kw_heap_allocate_aligned(domain, power, size));
}

static int own_posix_memalign(const struct kw_domain *domain, void **out, size_t alignment,
                              size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *block = own_memalign(domain, alignment, size);
    if (block)
        *out = block;
    return block ? 0 : ENOMEM;
}

static void *own_valloc(const struct kw_domain *domain, size_t size)
{
    return own_memalign(domain, KW_PAGE, size);
}

static char *own_strndup(const struct kw_domain *domain, const char *text, size_t limit)
{
    size_t size = kw_length_within(text, limit) + 1;
    char *copy = kw_library_malloc(domain, size);
    if (copy)
        kw_copy_text(copy, size, text);
    return copy;
}

static char *own_strdup(const struct kw_domain *domain, const char *text)
{
    return own_strndup(domain, text, SIZE_MAX);
}

/* Of the C++ library that the protected one is linked to. */
static uintptr_t find_in_cxx(const char *name)
{
    kw_each_object (object) {
        uintptr_t function = kw_image_find(&object->image, name);
        if (function && !kw_runtime_at(function))
            return function;
    }
    return 0;
}

static void *own_new(const struct kw_domain *domain, size_t size)
{
    typedef void function(void);
    for (;;) {
        void *block = kw_library_malloc(domain, size);
        if (block)
            return block;
        function *(*get_handler)(void) =
            (function * (*)(void)) find_in_cxx("_ZSt15get_new_handlerv");
        function *handler = get_handler ? get_handler() : NULL;
        handler = handler ? handler : (function *)find_in_cxx("_ZSt17__throw_bad_allocv");
        if (!handler)
            kw_crash("operator new found no room for %lu bytes in domain \"%s\"", size,
                     domain->rule->name);
        handler();
    }
}

uintptr_t kw_gated(const struct kw_domain *domain, uintptr_t function)
{
    long stub = function ? kw_monitor(gate_for, .domain = domain->number, .function = function) : 0;
    if (kw_failed(stub))
        kw_gate_fault(domain, "ran out of gates");
    return (uintptr_t)stub;
}

static int own_cxa_atexit(const struct kw_domain *domain, void (*function)(void *), void *argument,
                          void *object)
{
    return kw_libc.cxa_atexit(KW_GATED(domain, function), argument, object);
}

static int own_register_atfork(const struct kw_domain *domain, void (*before)(void),
                               void (*parent)(void), void (*child)(void), void *object)
{
    return kw_libc.register_atfork(KW_GATED(domain, before), KW_GATED(domain, parent),
                                   KW_GATED(domain, child), object);
}

static int own_pthread_key_create(const struct kw_domain *domain, pthread_key_t *key,
                                  void (*destroy)(void *))
{
    return kw_libc.pthread_key_create(key, KW_GATED(domain, destroy));
}

#define IMPORT(name, function)                                                                     \
    {                                                                                              \
        name, (void (*)(void))(function)                                                           \
    }

const struct kw_import kw_imports[] = {
    IMPORT("malloc", kw_library_malloc),
    IMPORT("calloc", own_calloc),
    IMPORT("realloc", own_realloc),
    IMPORT("reallocarray", own_reallocarray),
    IMPORT("free", kw_library_free),
    IMPORT("malloc_usable_size", own_malloc_usable_size),
    IMPORT("memalign", own_memalign),
    IMPORT("aligned_alloc", own_memalign),
    IMPORT("posix_memalign", own_posix_memalign),
    IMPORT("valloc", own_valloc),
    IMPORT("strdup", own_strdup),
    IMPORT("__strdup", own_strdup),
    IMPORT("strndup", own_strndup),
    IMPORT("__strndup", own_strndup),
    IMPORT("_Znwm", own_new),
    IMPORT("_Znam", own_new),
    IMPORT("_ZnwmRKSt9nothrow_t", kw_library_malloc),
    IMPORT("_ZnamRKSt9nothrow_t", kw_library_malloc),
    IMPORT("_ZdlPv", kw_library_free),
    IMPORT("_ZdaPv", kw_library_free),
    IMPORT("_ZdlPvm", kw_library_free),
    IMPORT("_ZdaPvm", kw_library_free),
    IMPORT("__cxa_atexit", own_cxa_atexit),
    IMPORT("__register_atfork", own_register_atfork),
    IMPORT("pthread_key_create", own_pthread_key_create),
    {NULL, NULL},
};
