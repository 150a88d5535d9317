/* SPDX-License-Identifier: Apache-2.0 */
/* Memory for the length of a call, which each strand keeps and hands out like a stack. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_PILES_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_PILES_H

#include "sdk/monitor/lookup/runtimes.h"

#define KW_PILE_CHUNKS 16
#define KW_MAX_TRAYS 64

struct kw_rule;

enum kw_side { KW_PROGRAMS, KW_LIBRARYS, KW_SIDES };

struct kw_pile_top {
    size_t chunk;
    size_t used;
};

struct kw_piles {
    struct kw_pile_top tops[KW_SIDES]; /* A call puts these back as it found them. */
    struct kw_range chunks[KW_SIDES][KW_PILE_CHUNKS];
    /* What kw_diverted() last gave. A struct's callbacks are the same in call after call. */
    struct kw_diversion {
        const struct kw_rule *rule;
        uintptr_t function, diverted;
        uint64_t generation;
    } diversions[32];
    /* See outside/blind/trays.h. */
    size_t trays_used;
    struct kw_tray {
        struct kw_range pages; /* The last is closed. */
        struct kw_range owed;  /* The program's bytes that it gets only as they are read. */
    } trays[KW_MAX_TRAYS];
};

struct kw_piles *kw_piles_of(struct kw_strand *strand);
void kw_piles_free(struct kw_strand *strand, bool on_both_sides);

/* Aligned to 32 bytes. It ends the process if there is no room. */
void *kw_pile_take(struct kw_strand *strand, enum kw_side side, size_t size);

#endif
