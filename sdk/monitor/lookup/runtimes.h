/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A confined domain holds a private runtime: its own ld.so, libc and threads. Each of those threads
 * is a strand, which a thread of the program carries while it is inside. So the kernel knows only
 * the program's threads, and a gate switches the thread pointer with the rights.
 *
 * All of this is the program's memory, which the library can at most read.
 *
 * The program's ld.so keeps a facade: a mapping of the same file that is never relocated or run,
 * and whose symbols lead to gates. A thread that the library starts is carried by a new one of the
 * program's, with signals blocked. A lent FILE stays the program's: stdio calls out for it.
 */
#ifndef KEYWALL_MONITOR_LOOKUP_RUNTIMES_H
#define KEYWALL_MONITOR_LOOKUP_RUNTIMES_H

#include "sdk/abi/runtime.h"
#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/lookup/threads.h"

struct kw_piles;

/* One for each of the monitor's threads. The kernel reads it with the library's rights. */
struct kw_fence {
    bool is_up; /* Syscall User Dispatch turns each system call into a SIGSYS. */
    bool is_being_roused;
    int tid;
    uintptr_t thread_pointer; /* While it is up. */
    /* How many of the thread's calls are using each instance. See outside/confined/instance.h. */
    uint16_t busy[KW_MAX_DOMAINS];
} __attribute__((aligned(64)));

extern struct kw_fence kw_fences[KW_MAX_THREADS];

static inline struct kw_fence *kw_fence_of(const struct kw_thread *thread)
{
    return &kw_fences[((uintptr_t)thread - kw_fixed.threads.start) / KW_THREAD_SIZE];
}

/* What the gate checks after it has closed kw_fixed. All zero, it admits nothing. */
struct kw_lowering {
    uint32_t opened; /* The PKRU bits that may be clear. */
    uint32_t kept;   /* Those that stay as the program has them. */
    struct kw_range arena;
} __attribute__((aligned(1 << KW_LOWERING_SHIFT)));

extern struct kw_lowering kw_lowerings[KW_LOWERINGS];

_Static_assert(offsetof(struct kw_fence, thread_pointer) == KW_FENCE_THREAD_POINTER &&
                   offsetof(struct kw_lowering, kept) == KW_LOWERING_KEPT &&
                   offsetof(struct kw_lowering, arena) == KW_LOWERING_ARENA,
               "layout.h");

struct kw_strand {
    uintptr_t thread_pointer; /* 0 while the record is free. */
    /* Of the thread that carries it, or did last. */
    uintptr_t programs_pointer;
    struct kw_local *local;
    struct kw_fence *fence;
    uint8_t number; /* Of its domain. */
    bool is_blind;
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
                   offsetof(struct kw_strand, fence) == KW_STRAND_FENCE &&
                   offsetof(struct kw_strand, number) == KW_STRAND_NUMBER &&
                   offsetof(struct kw_strand, is_blind) == KW_STRAND_IS_BLIND &&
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

/* The closed bytes below a thread pointer. */
static inline struct kw_range kw_gap_below(uintptr_t thread_pointer)
{
    return (struct kw_range){thread_pointer - KW_RUNTIME_TLS_GAP, KW_RUNTIME_TLS_GAP};
}

static inline bool kw_in_arena(const struct kw_domain *domain, struct kw_range range)
{
    return kw_contains(domain->arena, range.start) &&
           range.size <= kw_end(domain->arena) - range.start;
}

/* Whether the monitor may read the bytes on the library's word. */
static inline bool kw_may_read(const struct kw_domain *domain, struct kw_range range)
{
    return !kw_is_blind(domain) || kw_in_arena(domain, range);
}

/* What a runtime maps lies in these parts of its arena. All but the heap follow that. */
enum kw_area {
    KW_AREA_HEAP,  /* The break from below, and anonymous memory from above. max-size bounds it. */
    KW_AREA_FILES, /* With the code of its libraries. */
    KW_AREA_SPARE, /* Its threads' own stacks, and copies that last. */
    KW_AREA_RING,  /* Copies for one call. An address comes round again as late as can be. */
    KW_AREA_TRAYS, /* See outside/blind/trays.h. From the ring on, only the monitor maps. */
    KW_AREAS,
};

#define KW_AREA_SIZE (32UL << 30)
#define KW_RING_SIZE (128UL << 20)
#define KW_AREAS_SIZE ((KW_AREAS - KW_AREA_FILES) * KW_AREA_SIZE)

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
