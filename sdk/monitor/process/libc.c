/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/process/libc.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/code/symbols.h"
#include "sdk/monitor/domains/chores.h"
#include "sdk/monitor/domains/imports.h"
#include "sdk/monitor/domains/protect.h"
#include "sdk/monitor/gates/unwind.h"
#include "sdk/monitor/process/clone.h"

struct kw_libc kw_libc;

#define FIND(field, name)                                                                          \
    if (!kw_libc.field)                                                                            \
    kw_libc.field = (__typeof__(kw_libc.field))kw_image_find(image, name)

static long take_over(const struct kw_image *image, bool heaps)
{
    const struct {
        const char *name;
        uintptr_t function;
    } replacements[] = {
        {"longjmp", (uintptr_t)kw_longjmp},
        {"_longjmp", (uintptr_t)kw_longjmp},
        {"siglongjmp", (uintptr_t)kw_longjmp},
        {"__longjmp_chk", (uintptr_t)kw_longjmp_checked},
        {"free", heaps ? (uintptr_t)kw_free_anywhere : (uintptr_t)kw_libc.own_free},
        {"realloc", heaps ? (uintptr_t)kw_realloc_anywhere : (uintptr_t)kw_libc.own_realloc},
        {"vfork", (uintptr_t)kw_vfork},
        {"__vfork", (uintptr_t)kw_vfork},
        {"pthread_create", (uintptr_t)kw_pthread_create},
    };
    long result = kw_symbols_open(image);
    if (kw_failed(result))
        return result;
    for (size_t i = 0; i < KW_COUNT(replacements); i++) {
        for (Elf64_Sym *symbol = NULL;
             (symbol = kw_image_next(image, replacements[i].name, symbol));)
            symbol->st_value = replacements[i].function - image->base;
    }
    return kw_symbols_close(image);
}

long kw_libc_notice(const struct kw_image *image)
{
    FIND(free, "free");
    FIND(realloc, "realloc");
    FIND(aligned_alloc, "aligned_alloc");
    FIND(malloc_usable_size, "malloc_usable_size");
    if (kw_libc.longjmp || !kw_same(kw_image_soname(image), KW_LIBC_SONAME))
        return 0;
    FIND(own_free, "free");
    FIND(own_realloc, "realloc");
    FIND(longjmp, "siglongjmp");
    FIND(longjmp_checked, "__longjmp_chk");
    FIND(pthread_create, "pthread_create");
    FIND(pthread_key_create, "pthread_key_create");
    FIND(cxa_atexit, "__cxa_atexit");
    FIND(cxa_finalize, "__cxa_finalize");
    FIND(register_atfork, "__register_atfork");
    FIND(errno_location, "__errno_location");
    bool libraries = false;
    kw_each_domain (domain)
        libraries |= kw_holds_libraries(domain);
    return take_over(image, libraries);
}
