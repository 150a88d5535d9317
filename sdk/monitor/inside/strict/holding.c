/* SPDX-License-Identifier: Apache-2.0 */
/* Holds and releases are entry points too, so outside code can call them at any moment. */
#include "sdk/monitor/inside/strict/holding.h"

#include "sdk/include/keywall.h"
#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/heap_state.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/strict_state.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/strict/api.h"
#include "sdk/monitor/lookup/declared.h"
#include "sdk/monitor/lookup/strict.h"
#include "sdk/monitor/memory/arena.h"
#include "sdk/monitor/memory/heap.h"
#include "sdk/monitor/memory/wipe.h"
#include "sdk/monitor/report/report.h"

void kw_not_held(void)
{
    kw_gate_fault(kw_self(), "called an entry point without a request");
}

static void close_entries(const struct kw_domain *domain)
{
    for (size_t i = KW_FIRST_ENTRY; i < domain->control->entries_made; i++)
        __atomic_store_n(&domain->entries[i], (uintptr_t)kw_not_held, __ATOMIC_SEQ_CST);
}

static void open_entries(const struct kw_domain *domain)
{
    for (struct kw_entry_cursor entry = {0}; kw_next_entry(domain, &entry);)
        __atomic_store_n(&domain->entries[KW_FIRST_ENTRY + entry.count - 1], entry.function,
                         __ATOMIC_RELEASE);
}

/* Dependencies come later in the list, and start first. */
static void construct(const struct kw_domain *domain)
{
    typedef void constructor(int, char **, char **);
    const struct kw_strict *strict = &kw_stricts[domain->number];
    char *none[] = {NULL};
    for (size_t i = strict->library_count; i > 0; i--) {
        const struct kw_image *image = &strict->libraries[i - 1].image;
        if (image->init)
            ((constructor *)image->init)(0, none, none);
        kw_each (constructor *, function, image->init_array)
            (*function)(0, none, none);
    }
}

static void destruct(const struct kw_domain *domain)
{
    kw_each_private_library (domain, library) {
        const kw_function *functions = (const kw_function *)library->image.fini_array.start;
        for (size_t i = library->image.fini_array.size / sizeof(*functions); i > 0; i--)
            functions[i - 1]();
        if (library->image.fini)
            ((kw_function)library->image.fini)();
    }
}

static bool is_alone(const struct kw_domain *domain)
{
    const struct kw_slot *own = kw_slot_at(domain, kw_stack_pointer());
    uint32_t made = __atomic_load_n(&domain->control->slots_made, __ATOMIC_SEQ_CST);
    for (const struct kw_slot *slot = domain->slots; slot < domain->slots + made; slot++) {
        if (slot != own && __atomic_load_n(&slot->state, __ATOMIC_SEQ_CST) != slot->idle)
            return false;
    }
    return true;
}

/* The last page stays, since it names the slot. */
static void wipe_idle_stack(const struct kw_domain *domain, struct kw_slot *slot)
{
    /* Only a call that finds the entries closed, or the domain changing, can be there now. */
    while (!__sync_bool_compare_and_swap(&slot->state, slot->idle, 0))
        kw_syscall(SYS_sched_yield);
    uintptr_t last_page = kw_page_down(slot->top);
    kw_wipe_pages(kw_between(kw_slot_stack(domain, slot).start, last_page));
    memset((void *)last_page, 0, slot->top - last_page);
    slot->cache = (struct kw_cache){0};
    slot->strict = (struct kw_strict_slot){0};
    __atomic_store_n(&slot->state, slot->idle, __ATOMIC_RELEASE);
}

static void wipe_own_stack(const struct kw_domain *domain, struct kw_slot *slot)
{
    uintptr_t unused = kw_stack_pointer() - KW_RED_ZONE;
    uintptr_t page = kw_page_down(unused) - KW_PAGE;
    size_t size = unused - page;
    kw_wipe_pages(kw_between(kw_slot_stack(domain, slot).start, page));
    __asm__ volatile("rep stosb" : "+D"(page), "+c"(size) : "a"(0) : "memory");
    slot->cache = (struct kw_cache){0};
    slot->strict = (struct kw_strict_slot){0};
}

static void wipe(const struct kw_domain *domain)
{
    struct kw_control *control = domain->control;
    struct kw_slot *own = kw_slot_at(domain, kw_stack_pointer());
    kw_each_private_library (domain, library) {
        char *data = (char *)library->image.data.start;
        size_t initial = library->initial.size;
        memcpy(data, (const void *)library->initial.start, initial);
        memset(data + initial, 0, library->image.data.size - initial);
    }
    control->strict = (struct kw_strict_control){0};
    kw_heap_reset(domain);
    for (struct kw_slot *slot = domain->slots; slot < domain->slots + control->slots_made; slot++) {
        if (slot != own)
            wipe_idle_stack(domain, slot);
    }
    wipe_own_stack(domain, own);
}

long kw_hold(void)
{
    const struct kw_domain *domain = kw_self();
    struct kw_control *control = domain->control;
    if (__atomic_exchange_n(&control->changing, true, __ATOMIC_ACQUIRE))
        return KW_ERROR_BUSY;
    if (control->holds++ == 0) {
        construct(domain);
        open_entries(domain);
    }
    __atomic_store_n(&control->changing, false, __ATOMIC_RELEASE);
    return KW_OK;
}

/* The first look spares the callers of a busy domain. The second is the one that counts. */
static bool shut(const struct kw_domain *domain)
{
    if (!is_alone(domain))
        return false;
    close_entries(domain);
    if (is_alone(domain))
        return true;
    open_entries(domain);
    return false;
}

static long drop_hold(const struct kw_domain *domain)
{
    if (!domain->control->holds)
        return KW_ERROR_NOT_HELD;
    if (domain->control->holds == 1) {
        if (!shut(domain))
            return KW_ERROR_BUSY;
        destruct(domain);
        wipe(domain);
    }
    return (long)kw_min(--domain->control->holds, INT32_MAX);
}

long kw_unhold(void)
{
    const struct kw_domain *domain = kw_self();
    if (__atomic_exchange_n(&domain->control->changing, true, __ATOMIC_ACQUIRE))
        return KW_ERROR_BUSY;
    long result = drop_hold(domain);
    __atomic_store_n(&domain->control->changing, false, __ATOMIC_RELEASE);
    return result;
}
