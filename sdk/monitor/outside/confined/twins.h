/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A twin stands in for one of the program's structs. A library may remember where a struct is, so
 * its twin stays at one address for as long as the profile's "state" says that it is in use.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_TWINS_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_TWINS_H

#include "sdk/monitor/outside/confined/lending.h"

struct kw_twin {
    uintptr_t start;
    struct kw_range original; /* Starts at 0 while the record is free. */
    char *shadow;             /* The original, as it was last in step with the twin. */
    char *before;             /* The twin likewise. */
    struct kw_range block;
    const struct kw_rule *rule;
    const struct kw_domain *domain;
    const void *user; /* The thread that has it. */
    size_t uses;
    bool is_checked;
    bool lasts;
    struct kw_twin *next; /* Records that last are never freed. */
};

/* Loaded and open. NULL if another thread has it. */
struct kw_twin *kw_twin_take(struct kw_lending *lending, const struct kw_item *item);
void kw_twin_release(struct kw_lending *lending, const struct kw_item *item);

/* The rule by which the struct there was last lent, if it has a twin in use. */
const struct kw_rule *kw_twin_rule(const struct kw_domain *domain, uintptr_t address);

/* Takes over what the program has changed, and gives back what the library has. */
void kw_twin_load(struct kw_twin *twin);
void kw_twin_give_back(struct kw_lending *lending, const struct kw_item *item, bool is_last);

/* Changes a word for the library alone. */
static inline void kw_twin_put(struct kw_twin *twin, size_t offset, uintptr_t value)
{
    *(kw_loose_word *)(twin->start + offset) = *(kw_loose_word *)(twin->before + offset) = value;
}

/* The same for a word that may lie in no twin, or nowhere. */
static inline void kw_put(uintptr_t *slot, struct kw_twin *holder, uintptr_t value)
{
    if (holder)
        kw_twin_put(holder, (uintptr_t)slot - holder->start, value);
    else if (slot && *(kw_loose_word *)slot != value)
        *(kw_loose_word *)slot = value;
}

/* Puts the item's "start" where the library finds it. */
static inline void kw_hand_over(const struct kw_item *item)
{
    kw_put(item->slot, item->holder, item->start);
}

/*
 * A program whose allocator hook takes from a pool has no need to call the library's clean-up. This
 * calls it for the structs in a block that is being freed, or with none, for all that were
 * overwritten.
 */
void kw_twins_sweep(struct kw_range freed);

#endif
