/* SPDX-License-Identifier: Apache-2.0 */
/*
 * One call into a blind library. It gets copies of what the rules name, and nothing else. What it
 * gives back is copied out once and checked, and only then does the program's memory change.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_BLIND_PASSAGE_H
#define KEYWALL_MONITOR_OUTSIDE_BLIND_PASSAGE_H

#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/lookup/detours.h"
#include "sdk/monitor/outside/confined/sizes.h"

#define KW_MAX_PIECES 24
#define KW_FEW 8

struct kw_thing;

/* A buffer or a struct that was lent. */
struct kw_piece {
    const struct kw_rule *rule;
    const struct kw_rule *argument; /* That it was reached through. */
    struct kw_piece *holder; /* The struct that points to it, if the library may write that. */
    struct kw_range original;
    uintptr_t inside;
    char *before;      /* The program's bytes, where only those that change go back. */
    size_t from, upto; /* Of a buffer: what goes back otherwise. */
    /* Of a struct: as the library left it, and as the program will have it. */
    char *raw, *staged;
    struct kw_thing *twin;
    bool is_new, is_over; /* The twin. */
};

struct kw_few {
    size_t count;
    uintptr_t items[KW_FEW];
};

/* The program's memory, for copies that last until the call or a callback returns. */
struct kw_spare {
    size_t used;
    struct kw_spill {
        struct kw_spill *next;
        _Alignas(16) char bytes[];
    } * spills;
};

struct kw_passage {
    struct kw_crossing crossing; /* First. */
    const struct kw_detour *detour;
    uintptr_t arguments[KW_MAX_ARGUMENTS]; /* As the program passed them. */
    uintptr_t after[KW_MAX_ARGUMENTS];     /* The same, with each struct as it will be. */
    struct kw_thing *subject;              /* The handle that is its first argument. */
    struct kw_few callbacks;               /* Their stubs. */
    struct kw_few gifts;                   /* Blocks that become the program's if all goes well. */
    struct kw_few replaced;                /* The program's blocks that are freed then. */
    const struct kw_rule *result_rule;
    struct kw_range room_inside; /* What a result with the rule "room" stands for. */
    size_t first_tray;
    uint32_t instance;
    int error; /* The library's errno. */
    bool is_held;
    bool has_effects; /* So it can't be made again. */
    struct kw_spare spare;
    size_t piece_count;
    struct kw_piece pieces[KW_MAX_PIECES];
    _Alignas(16) char room[2048];
};

#define kw_each_piece(piece, passage)                                                              \
    for (struct kw_piece *piece = (passage)->pieces;                                               \
         (piece) < (passage)->pieces + (passage)->piece_count; (piece)++)

/* Where a rule applies. */
struct kw_spot {
    struct kw_passage *passage;
    struct kw_values values;
    const struct kw_rule *argument;
};

static inline const struct kw_detail *kw_detail_in(const struct kw_passage *passage,
                                                   const struct kw_rule *rule)
{
    return (const void *)((const char *)kw_profile_of(passage->crossing.domain) + rule->operand);
}

static inline uintptr_t kw_narrowed(const struct kw_passage *passage, const struct kw_rule *rule,
                                    uintptr_t value)
{
    size_t spare = 64 - 8 * kw_min(rule->constant, sizeof(value));
    if (kw_detail_in(passage, rule)->flags & KW_DETAIL_SIGNED)
        return (uintptr_t)((intptr_t)(value << spare) >> spare);
    return value << spare >> spare;
}

/* Stops the library, with a line that names the function, and the rule's parameter or field. */
_Noreturn void kw_refuse_at(const struct kw_spot *spot, const struct kw_rule *rule,
                            const char *what);
/* Unless the rule's "expect" holds. */
void kw_expect(const struct kw_spot *spot, const struct kw_rule *rule);

/* The first buffer or struct that the call lends by "out", which must be what lies there inside. */
uintptr_t kw_lent_as(const struct kw_spot *spot, const struct kw_rule *rule, uintptr_t inside);

void kw_few_add(const struct kw_spot *spot, const struct kw_rule *rule, struct kw_few *few,
                uintptr_t item);
/* Frees the blocks from that one on. */
void kw_few_free(struct kw_few *few, size_t first);

/* From the program's malloc. */
void *kw_allocate(const struct kw_spot *spot, const struct kw_rule *rule, size_t size);
void *kw_spare_take(const struct kw_spot *spot, const struct kw_rule *rule, size_t size);
void kw_spare_return(struct kw_passage *passage, struct kw_spare mark);

#endif
