/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/pools.h"

#include "sdk/monitor/inside/callbacks.h"
#include "sdk/monitor/inside/imports.h"
#include "sdk/monitor/inside/notes.h"
#include "sdk/monitor/inside/shared_structs.h"

/*
 * A reservation is known by its core: the largest aligned power of two within it, which is over a
 * quarter of it. No two have the same, so the blocks that stay are bounded by the size of the
 * pools. It is packed into a word: its address, and above that the power.
 */
#define POWER_SHIFT 56
#define MAX_SEARCHED 64

/* A bit for each power that a core has had. */
static KW_PLAIN uint64_t powers[KW_MAX_DOMAINS];

static uintptr_t start_of(uintptr_t reservation)
{
    return reservation & ((1UL << POWER_SHIFT) - 1);
}

static uintptr_t core_of(uintptr_t reservation)
{
    size_t size = 1UL << (reservation >> POWER_SHIFT);
    return (start_of(reservation) + size - 1) & -size;
}

static uintptr_t reservation_of(uintptr_t start, size_t size)
{
    uintptr_t power = 63UL - (uintptr_t)__builtin_clzl(size);
    if (core_of(start | power << POWER_SHIFT) + (1UL << power) > start + size)
        power--;
    return start | power << POWER_SHIFT;
}

static uintptr_t name_of(uintptr_t core, size_t power)
{
    return 2 * core + (1UL << power);
}

/* Holds the block that it reserves. */
static uintptr_t *reservations_note(const struct kw_domain *domain, uintptr_t reservation)
{
    uintptr_t name = name_of(core_of(reservation), reservation >> POWER_SHIFT);
    return kw_note(domain, KW_NOTE_RESERVED, name, 0);
}

/* Frees the block, and returns its reservation, or 0. Whoever has the block has both notes. */
static uintptr_t release(const struct kw_domain *domain, uintptr_t block)
{
    uintptr_t *note = kw_note(domain, KW_NOTE_RESERVATION, block, 0);
    uintptr_t reservation = *note;
    kw_note_drop(note);
    if (reservation)
        kw_note_drop(reservations_note(domain, reservation));
    kw_library_free(domain, (void *)block);
    return reservation;
}

/* Frees the blocks whose cores start in these bytes, which no other thread has been given. */
static void release_overwritten(const struct kw_domain *domain, struct kw_range bytes)
{
    for (uint64_t left = KW_ONCE(powers[domain->number]); left; left &= left - 1) {
        size_t power = (size_t)__builtin_ctzl(left);
        size_t size = 1UL << power;
        if (bytes.size >> power > MAX_SEARCHED)
            continue;
        for (uintptr_t at = (bytes.start + size - 1) & -size; at < kw_end(bytes); at += size) {
            const uintptr_t *note = kw_note_find(domain, KW_NOTE_RESERVED, name_of(at, power));
            if (note && *note)
                release(domain, *note);
        }
    }
}

/* The hook finds its own struct as it left it, and so does whoever catches what it throws. */
static uintptr_t ask(const struct kw_pool *pool, enum kw_hook_role role, uintptr_t a, uintptr_t b)
{
    typedef uintptr_t hook(uintptr_t, uintptr_t, uintptr_t);
    const struct kw_held_hook *const *hooks = pool->hooks;
    hook *outside = (hook *)kw_callback_for(pool->domain, hooks[role]->value, hooks[role]->rule);
    uintptr_t ours[KW_HOOK_ROLES];
    for (size_t i = KW_HOOK_ALLOC; i < KW_HOOK_ROLES; i++) {
        ours[i] = *hooks[i]->place;
        *hooks[i]->place = hooks[i]->value;
    }
    uintptr_t result = outside(hooks[KW_HOOK_CONTEXT]->value, a, b);
    for (size_t i = KW_HOOK_ALLOC; i < KW_HOOK_ROLES; i++)
        *hooks[i]->place = ours[i];
    return result;
}

static void *own_alloc(const struct kw_pool *pool, unsigned count, unsigned size)
{
    const struct kw_domain *domain = pool->domain;
    size_t bytes = (size_t)count * size;
    if (!bytes)
        return kw_library_malloc(domain, 0);
    uintptr_t start = ask(pool, KW_HOOK_ALLOC, count, size);
    if (!start)
        return NULL;
    uintptr_t reservation = reservation_of(start, bytes);
    __atomic_or_fetch(&powers[domain->number], 1UL << (reservation >> POWER_SHIFT),
                      __ATOMIC_RELAXED);
    release_overwritten(domain, (struct kw_range){start, bytes});
    uintptr_t *note = reservations_note(domain, reservation);
    uintptr_t block = *note = (uintptr_t)kw_library_malloc(domain, bytes);
    if (block) {
        *kw_note(domain, KW_NOTE_RESERVATION, block, 0) = reservation;
    } else {
        kw_note_drop(note);
        ask(pool, KW_HOOK_FREE, start, 0);
    }
    return (void *)block;
}

static void own_free(const struct kw_pool *pool, uintptr_t block)
{
    uintptr_t reservation = block ? release(pool->domain, block) : 0;
    if (reservation)
        ask(pool, KW_HOOK_FREE, start_of(reservation), 0);
}

/* A longjmp out of the library leaves the monitor's own hook in the struct. */
static bool is_programs(const struct kw_domain *domain, const struct kw_held_hook *hook)
{
    return hook && hook->value && hook->value != kw_hook_default(domain, hook->rule) &&
           hook->value != (uintptr_t)own_alloc;
}

bool kw_pool_install(struct kw_pool *pool, const struct kw_domain *domain,
                     const struct kw_held_hook *hooks, size_t count)
{
    *pool = (struct kw_pool){.domain = domain};
    for (size_t i = 0; i < count; i++) {
        if (hooks[i].rule->scale < KW_HOOK_ROLES)
            pool->hooks[hooks[i].rule->scale] = &hooks[i];
    }
    if (!is_programs(domain, pool->hooks[KW_HOOK_ALLOC]) ||
        !is_programs(domain, pool->hooks[KW_HOOK_FREE]) || !pool->hooks[KW_HOOK_CONTEXT])
        return false;
    *pool->hooks[KW_HOOK_ALLOC]->place = (uintptr_t)own_alloc;
    *pool->hooks[KW_HOOK_FREE]->place = (uintptr_t)own_free;
    *pool->hooks[KW_HOOK_CONTEXT]->place = (uintptr_t)pool;
    return true;
}

void kw_pool_remove(const struct kw_pool *pool)
{
    for (size_t role = KW_HOOK_ALLOC; role < KW_HOOK_ROLES; role++)
        *pool->hooks[role]->place = 0;
}
