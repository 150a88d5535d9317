/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The objects that the program has in a blind library: handles, and the twins of structs with a
 * held field. The program gets the address of a record here, never the library's. So an object of
 * an instance that has failed is known for that, and can still be ended.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_BLIND_THINGS_H
#define KEYWALL_MONITOR_OUTSIDE_BLIND_THINGS_H

#include "sdk/monitor/base/profile.h"

/* What lasts as long as a handle: a callback that it was given, or bytes that it handed out. */
struct kw_tag {
    struct kw_tag *next;
    uintptr_t key; /* A callback's stub, or the rule of a result. */
    void *block;
    struct kw_range room; /* The library's bytes that the block stands for, if it is a room. */
};

struct kw_thing {
    uintptr_t contexts[2]; /* First, since expat's XML_GetUserData() reads it through the handle. */
    uintptr_t inside;
    const struct kw_domain *domain; /* NULL while the record is free. */
    struct kw_tag *tags;
    /* Of a twin. */
    const struct kw_rule *rule;
    uintptr_t original;
    int users; /* Negative while a sweep has it. */
    uint32_t instance;
    uint32_t next_free;
};

/* These two end the process if there is no room. */
struct kw_thing *kw_thing_make(const struct kw_domain *domain, uintptr_t inside);
struct kw_tag *kw_tag_of(struct kw_thing *thing, uintptr_t key);

const struct kw_tag *kw_tag_find(const struct kw_thing *thing, uintptr_t key);
void kw_thing_end(struct kw_thing *thing);

/* NULL unless the value is one of the domain's records. */
struct kw_thing *kw_thing_at(const struct kw_domain *domain, uintptr_t value);
bool kw_thing_is_dead(const struct kw_thing *thing);

/* The twin that a held field of the program's struct leads to, or NULL. */
struct kw_thing *kw_twin_held_by(const struct kw_domain *domain, const struct kw_rule *rule,
                                 uintptr_t fields);
/* The program's struct lies there now. */
void kw_twin_place(struct kw_thing *twin, uintptr_t original);

/* As kw_twins_sweep(). With no bytes, it looks only if there are many more than last time. */
void kw_things_sweep(struct kw_range freed);

#endif
