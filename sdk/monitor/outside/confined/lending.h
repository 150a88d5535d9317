/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What one call lends a confined library, by the rules of its profile. Bytes that the library may
 * write are lent in place (in_place.h), or as copies: of buffers (copies.h) and of structs
 * (twins.h). Copies go back before each callback, and are brought up to date after it.
 *
 * A buffer that is small, very large or kept is lent in place: a write to a page that it shares
 * faults, is checked against the loans, and runs alone. Buffers that overlap share one copy, and a
 * pointer into a copy that comes back leads to the program's own buffer. An unchecked copy stays
 * open after the call, and has only 16 guarded bytes at each end.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_LENDING_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_LENDING_H

#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/lookup/detours.h"
#include "sdk/monitor/outside/confined/piles.h"
#include "sdk/monitor/outside/confined/sizes.h"

struct kw_twin;

enum kw_form { KW_FORM_READ, KW_FORM_IN_PLACE, KW_FORM_BUFFER, KW_FORM_TWIN, KW_FORM_HOOK };

struct kw_item {
    const struct kw_rule *rule;
    const struct kw_rule *argument; /* That it was reached through. */
    uintptr_t fields;               /* The program's struct that points to it, or 0. */
    struct kw_twin *holder;         /* That struct's twin, or NULL. */
    uintptr_t *slot;                /* Where the library finds the pointer. */
    struct kw_range original;
    uintptr_t start; /* What the library is given. */
    /* Of a buffer. Those that overlap share a block, which the first of them has. */
    char *before; /* The bytes as they were lent. NULL if the rule says which go back. */
    size_t from;
    struct kw_range block;
    char *block_before;
    struct kw_twin *twin;
    enum kw_form form;
    bool is_checked;
    bool is_retired; /* A callback has replaced it, and may have freed it. */
};

struct kw_lending {
    struct kw_crossing *crossing;
    const struct kw_detour *detour;
    struct kw_rules rules;
    const struct kw_rule *implied; /* For a first argument that has a twin and no rule. */
    uintptr_t arguments[KW_MAX_ARGUMENTS];
    struct kw_item *items;
    size_t count, room;
    struct kw_pile_top tops[KW_SIDES];
    bool has_copies;
    bool is_watched; /* A callback may look at something that is lent. */
    bool is_resumed;
};

#define kw_each_item(item, lending)                                                                \
    for (struct kw_item *item = (lending)->items; (item) < (lending)->items + (lending)->count;    \
         (item)++)

void kw_arguments_of(const struct kw_call *call, uintptr_t arguments[KW_MAX_ARGUMENTS]);

/* Changes the call's arguments to what the library is to get. */
void kw_lending_begin(struct kw_lending *lending, struct kw_crossing *crossing,
                      const struct kw_detour *detour, struct kw_rules rules, struct kw_call *call);
/* Around a callback, whose arguments and result are changed likewise. */
void kw_lending_pause(struct kw_crossing *crossing, const struct kw_detour *callback,
                      uintptr_t *arguments);
void kw_lending_resume(struct kw_crossing *crossing, const struct kw_detour *callback,
                       const uintptr_t *arguments, uintptr_t *result);
/* "call" has the results. It is NULL after a longjmp. */
void kw_lending_end(struct kw_lending *lending, struct kw_call *call);

#endif
