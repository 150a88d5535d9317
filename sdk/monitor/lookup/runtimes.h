/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A confined domain holds a private runtime: its own ld.so, libc and threads. Each of those threads
 * is a strand, which a thread of the program carries while it is inside. So the kernel knows only
 * the program's threads, and a gate switches the thread pointer with the rights.
 *
 * All of this is the program's memory, which the library can only read.
 */
#ifndef KEYWALL_MONITOR_LOOKUP_RUNTIMES_H
#define KEYWALL_MONITOR_LOOKUP_RUNTIMES_H

#include "sdk/monitor/base/domain.h"

struct kw_piles;

struct kw_strand {
    uintptr_t thread_pointer; /* 0 while the record is free. */
    /* Of the thread that carries it, or did last. */
    uintptr_t programs_pointer;
    struct kw_local *local;
    uintptr_t lower; /* Takes the rights away. */
    const struct kw_domain *domain;
    int *error;         /* The runtime's errno, once it has rested. */
    uintptr_t rest;     /* See KW_SERVICE_REST. */
    uintptr_t id_word;  /* Cleared when it ends. */
    uintptr_t begin[2]; /* The stack and the code that clone gave it. */
    bool may_end;
    struct kw_piles *piles;
} __attribute__((aligned(1 << KW_STRAND_SHIFT)));

_Static_assert(offsetof(struct kw_strand, programs_pointer) == KW_STRAND_PROGRAMS_POINTER &&
                   offsetof(struct kw_strand, local) == KW_STRAND_LOCAL &&
                   offsetof(struct kw_strand, lower) == KW_STRAND_LOWER &&
                   sizeof(struct kw_strand) == 1 << KW_STRAND_SHIFT,
               "layout.h");

/* Number 0 is never used. */
extern struct kw_strand kw_strands[KW_MAX_STRANDS];
extern size_t kw_strands_made;

/* Tries *hint first, and leaves the strand's number there. NULL if there is none. */
struct kw_strand *kw_strand_with(uintptr_t thread_pointer, size_t *hint);

/* The confined domain whose arena holds the address, or NULL. */
const struct kw_domain *kw_runtime_at(uintptr_t address);

/* The number of the confined domain that the calling code runs in, plus one; or 0. */
static inline uint32_t kw_runtime_mark(void)
{
    uint32_t mark;
    __asm__ volatile("movl %%fs:%c1, %0" : "=r"(mark) : "i"(KW_TCB_MARK));
    return mark;
}

static inline bool kw_in_arena(const struct kw_domain *domain, struct kw_range range)
{
    return kw_contains(domain->arena, range.start) &&
           range.size <= kw_end(domain->arena) - range.start;
}

/* What a runtime maps lies in these parts of its arena. All but the heap follow that. */
enum kw_area {
    KW_AREA_HEAP,  /* The break from below, and anonymous memory from above. max-size bounds it. */
    KW_AREA_FILES, /* With the code of its libraries. */
    KW_AREA_SPARE, /* Its threads' own stacks, and copies that last. */
    KW_AREA_RING,  /* Copies for one call. An address comes round again as late as can be. */
    KW_AREAS,
};

#define KW_AREA_SIZE (32UL << 30)
#define KW_RING_SIZE (128UL << 20)
#define KW_AREAS_SIZE (2 * KW_AREA_SIZE + KW_RING_SIZE)

static inline struct kw_range kw_area(const struct kw_domain *domain, enum kw_area area)
{
    if (area == KW_AREA_HEAP)
        return domain->heap;
    return (struct kw_range){kw_end(domain->heap) + (area - KW_AREA_FILES) * KW_AREA_SIZE,
                             area == KW_AREA_RING ? KW_RING_SIZE : KW_AREA_SIZE};
}

/* The area that holds all of the range, or KW_AREAS. */
enum kw_area kw_area_of(const struct kw_domain *domain, struct kw_range range);

#endif
