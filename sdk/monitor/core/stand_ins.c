/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/stand_ins.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/outside/chores.h"
#include "sdk/monitor/outside/clone.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/streams.h"
#include "sdk/monitor/outside/jumps.h"
#include "sdk/monitor/outside/loader.h"
#include "sdk/monitor/outside/spawn.h"
#include "sdk/monitor/outside/tls.h"
#include "sdk/monitor/outside/tls_stand_ins.h"
#include "sdk/monitor/report/tally.h"

#define FIND(field, name)                                                                          \
    if (!kw_libc.field)                                                                            \
    kw_libc.field = (__typeof__(kw_libc.field))kw_image_find(image, name)

struct stand_in {
    const char *name;
    uintptr_t function;
};

static void take_over(struct kw_rebinder *rebinder, const struct stand_in *stand_ins, size_t count)
{
    for (size_t i = 0; i < count; i++)
        kw_rebind_name(rebinder, stand_ins[i].name, stand_ins[i].function);
}

static void take_over_always(struct kw_rebinder *rebinder)
{
    const struct stand_in stand_ins[] = {
        {"longjmp", (uintptr_t)kw_longjmp},
        {"_longjmp", (uintptr_t)kw_longjmp},
        {"siglongjmp", (uintptr_t)kw_longjmp},
        {"__longjmp_chk", (uintptr_t)kw_longjmp_checked},
        {"vfork", (uintptr_t)kw_vfork},
        {"__vfork", (uintptr_t)kw_vfork},
        {"pthread_create", (uintptr_t)kw_pthread_create},
        {"dladdr", (uintptr_t)kw_dladdr},
        {"dladdr1", (uintptr_t)kw_dladdr1},
    };
    take_over(rebinder, stand_ins, KW_COUNT(stand_ins));
    /* Their older versions fall back to a shell. */
    kw_libc.posix_spawn =
        (void *)kw_rebind_default(rebinder, "posix_spawn", (uintptr_t)kw_posix_spawn);
    kw_libc.posix_spawnp =
        (void *)kw_rebind_default(rebinder, "posix_spawnp", (uintptr_t)kw_posix_spawnp);
}

static void take_over_for_libraries(struct kw_rebinder *rebinder)
{
    const struct stand_in stand_ins[] = {
        {"dlopen", (uintptr_t)kw_dlopen},
        {"dlmopen", (uintptr_t)kw_dlmopen},
        {"dlsym", (uintptr_t)kw_dlsym},
        {"dlvsym", (uintptr_t)kw_dlvsym},
        {"dl_iterate_phdr", (uintptr_t)kw_dl_iterate_phdr},
        {"free", (uintptr_t)kw_free_anywhere},
        {"realloc", (uintptr_t)kw_realloc_anywhere},
    };
    for (size_t i = 0; i < KW_BY_CALLER; i++)
        kw_by_caller[i] = kw_image_find(rebinder->image, stand_ins[i].name);
    take_over(rebinder, stand_ins, KW_COUNT(stand_ins));
}

static void take_over_for_runtimes(struct kw_rebinder *rebinder)
{
    const struct kw_image *image = rebinder->image;
    const struct stand_in stand_ins[] = {
        {"fclose", (uintptr_t)kw_fclose},
        {"setlocale", (uintptr_t)kw_setlocale},
    };
    FIND(fread, "fread");
    FIND(fwrite, "fwrite");
    FIND(ungetc, "ungetc");
    FIND(fseek, "fseek");
    FIND(ftell, "ftell");
    FIND(fflush, "fflush");
    FIND(fclose, "fclose");
    FIND(feof, "feof");
    FIND(ferror, "ferror");
    FIND(clearerr, "clearerr");
    FIND(fileno, "fileno");
    FIND(setlocale, "setlocale");
    FIND(realpath, "realpath");
    FIND(exit, "exit");
    take_over(rebinder, stand_ins, KW_COUNT(stand_ins));
}

static void find_variable(const struct kw_image *image, const char *name, void *place)
{
    struct kw_symbol symbol = {0};
    if (!*(uintptr_t *)place && kw_image_next(image, name, &symbol))
        *(uintptr_t *)place = image->base + symbol.entry.st_value;
}

void kw_libc_notice(struct kw_rebinder *rebinder)
{
    const struct kw_image *image = rebinder->image;
    FIND(free, "free");
    FIND(realloc, "realloc");
    FIND(aligned_alloc, "aligned_alloc");
    FIND(malloc_usable_size, "malloc_usable_size");
    if (kw_fixed.common_pkey) {
        find_variable(image, "__environ", &kw_libc.environment);
        find_variable(image, "stdin", &kw_libc.streams[0]);
        find_variable(image, "stdout", &kw_libc.streams[1]);
        find_variable(image, "stderr", &kw_libc.streams[2]);
    }
    if (kw_libc.longjmp || !kw_image_says(image, image->soname, KW_LIBC_SONAME))
        return;
    FIND(own_free, "free");
    FIND(own_realloc, "realloc");
    FIND(longjmp, "siglongjmp");
    FIND(longjmp_checked, "__longjmp_chk");
    FIND(pthread_create, "pthread_create");
    FIND(pthread_detach, "pthread_detach");
    FIND(pthread_key_create, "pthread_key_create");
    FIND(cxa_atexit, "__cxa_atexit");
    FIND(register_atfork, "__register_atfork");
    FIND(errno_location, "__errno_location");
    FIND(getenv, "getenv");
    FIND(dlmopen, "dlmopen");
    FIND(dlsym, "dlsym");
    FIND(dlerror, "dlerror");
    FIND(dladdr1, "dladdr1");
    bool libraries = false;
    kw_each_domain (domain)
        libraries |= kw_holds_libraries(domain);
    take_over_always(rebinder);
    if (libraries)
        take_over_for_libraries(rebinder);
    if (kw_fixed.common_pkey)
        take_over_for_runtimes(rebinder);
}

void kw_tls_notice(struct kw_rebinder *rebinder)
{
    const struct kw_image *image = rebinder->image;
    /* "keywall learn" only watches the files that are opened. */
    size_t count = kw_tls_domain_rule() ? KW_DETOUR_COUNT : kw_tally ? KW_DETOUR_chroot : 0;
    for (size_t i = 0; i < count; i++) {
        const struct kw_tls_stand_in *stand_in = &kw_tls_stand_ins[i];
        if (!kw_image_says(image, image->soname, stand_in->library))
            continue;
        kw_provider_link.originals[i] = kw_image_find(image, stand_in->name);
        kw_rebind_name(rebinder, stand_in->name, (uintptr_t)stand_in->function);
    }
}
