/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/chores.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/inside/imports.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/mirror.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/outside/blind/things.h"
#include "sdk/monitor/outside/confined/drops.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/twins.h"

uintptr_t kw_chore(const struct kw_domain *domain, enum kw_chore chore, uintptr_t a, uintptr_t b)
{
    if (kw_is_confined(domain))
        return kw_runtime_resize(domain, a, chore == KW_CHORE_RESIZE ? b : 0);
    if (kw_contains(domain->stacks, kw_stack_pointer()))
        return kw_do_chore(chore, a, b);
    return ((__typeof__(&kw_do_chore))kw_chore_gates[domain->number])(chore, a, b);
}

/* The library's domain whose heap holds the block, or NULL. */
static inline const struct kw_domain *heap_owner(const void *block)
{
    kw_each_domain (domain) {
        if (kw_contains(domain->heap, (uintptr_t)block))
            return kw_chore_gates[domain->number] || domain->rule->kind == KW_KIND_CONFINE ? domain
                                                                                           : NULL;
    }
    return NULL;
}

void kw_free_anywhere(void *block)
{
    const struct kw_domain *domain = heap_owner(block);
    const struct kw_domain *caller = kw_current_domain();
    if (kw_watched_count && block && !domain && !caller && kw_libc.free == kw_libc.own_free) {
        struct kw_range freed = kw_watched_block(block);
        if (freed.size) {
            kw_twins_sweep(freed);
            kw_things_sweep(freed);
        }
    }
    /* The library may have been handed the copy of one of its blocks. */
    if (caller &&
        (caller == domain || kw_original_of(caller, (uintptr_t)block) != (uintptr_t)block))
        kw_library_free(caller, block);
    else if (domain)
        kw_chore(domain, KW_CHORE_FREE, (uintptr_t)block, 0);
    else
        kw_libc.own_free(block);
}

void *kw_realloc_anywhere(void *block, size_t size)
{
    const struct kw_domain *domain = heap_owner(block);
    if (!domain)
        return kw_libc.own_realloc(block, size);
    enum kw_chore chore = size ? KW_CHORE_RESIZE : KW_CHORE_FREE;
    block = (void *)kw_chore(domain, chore, (uintptr_t)block, size);
    if (size && !block)
        *kw_libc.errno_location() = ENOMEM;
    return block;
}
