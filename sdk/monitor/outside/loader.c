/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/loader.h"

#include "sdk/monitor/base/image.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/entries.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/outside/confined/boot.h"

/* libc finds no name for a function whose symbol has been rebound. */
static const Elf64_Sym *name_rebound(const struct kw_image *image, uintptr_t asked, uintptr_t real,
                                     Dl_info *info)
{
    kw_each_symbol (symbol, image) {
        uintptr_t bound = image->base + symbol.entry.st_value;
        if (symbol.entry.st_shndx == SHN_UNDEF || kw_contains(image->span, bound) ||
            symbol.entry.st_name >= image->strings.size)
            continue;
        struct kw_range function = {kw_function_behind(bound), kw_max(symbol.entry.st_size, 1)};
        if (function.start != bound && kw_contains(function, real)) {
            info->dli_sname = (const char *)image->strings.start + symbol.entry.st_name;
            info->dli_saddr = (void *)(asked == real ? function.start : asked);
            return (const Elf64_Sym *)image->symbols.start + symbol.number;
        }
    }
    return NULL;
}

/* The program's ld.so knows a confined library only by its facade. */
static uintptr_t as_loader_knows(uintptr_t address)
{
    kw_each_object (facade) {
        const struct kw_object *real = facade->behind ? facade->behind->object : NULL;
        if (real && kw_contains(real->image.span, address))
            return facade->image.base + (address - real->image.base);
    }
    return address;
}

int kw_dladdr1(const void *address, Dl_info *info, void **extra, int flags)
{
    uintptr_t real = kw_function_behind((uintptr_t)address);
    uintptr_t known = as_loader_knows(real);
    int found = kw_libc.dladdr1((const void *)known, info, extra, flags);
    const struct kw_object *object = found && !info->dli_sname ? kw_object_at(known) : NULL;
    const Elf64_Sym *symbol =
        object ? name_rebound(&object->image, (uintptr_t)address, real, info) : NULL;
    if (symbol && flags == RTLD_DL_SYMENT)
        *extra = (void *)symbol;
    return found;
}

int kw_dladdr(const void *address, Dl_info *info)
{
    return kw_dladdr1(address, info, NULL, 0);
}

void kw_before_unmap(struct kw_range range)
{
    const struct kw_object *object = kw_object_at(range.start);
    if (!object || object->image.span.start != range.start || object->image.span.size > range.size)
        return;
    if (object->behind)
        kw_runtime_unload(object);
    kw_monitor(object_closed, .base = object->image.base);
}
