/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The monitor's memory, by who can touch it:
 *
 *   kw_fixed            written at start, then read-only to everyone. Gates trust only this.
 *   other globals       anyone reads them; only the monitor's operations write them.
 *   the monitor's arena its stack and witness. Closed outside the monitor.
 *   KW_PLAIN, kw_local  anyone writes them, so they are hints and the program's own settings.
 */
#ifndef KEYWALL_MONITOR_BASE_STATE_H
#define KEYWALL_MONITOR_BASE_STATE_H

#include "sdk/abi/grant.h"
#include "sdk/monitor/base/back_end.h"
#include "sdk/monitor/base/layout.h"

#include <signal.h>

struct kw_control;
struct kw_crossing;
struct kw_fence;
struct kw_slot;

struct kw_domain {
    uint32_t inside;      /* The PKRU bits that are set while this domain runs. */
    uint32_t open;        /* ANDed into the rights outside to enter. */
    uint32_t slot_mask;   /* Bounds and aligns a byte offset into slots. */
    uint32_t stack_shift; /* Each slot has 1 << stack_shift bytes of "stacks". */
    struct kw_slot *slots;
    uintptr_t *entries;
    struct kw_range stacks;
    uintptr_t callout; /* Calls r10 with the rights outside. */
    uintptr_t gate;
    struct kw_control *control;
    struct kw_range heap;
    struct kw_range arena; /* Holds all of the above. */
    const struct kw_grant_domain *rule;
    uint8_t number;
    uint8_t pkey;
    uint8_t witness_pkey; /* See lookup/witness.h. Usually 0. */
    bool flipped;         /* Its stacks lie in the reverse order of its slots. See base/domain.h. */
    /*
     * Every kind of gate is mapped for every domain. Each checks its WRPKRU against one of these:
     * "inside" for the domain's own kind, and the rights outside for any other.
     */
    uint32_t by_protect;
    uint32_t by_strict;
} __attribute__((aligned(KW_DOMAIN_SIZE)));

struct kw_fixed {
    uint32_t outside; /* The PKRU bits that are set outside every domain. */
    uint32_t ours;    /* The PKRU bits that the program may not choose. */
    bool avx512;
    bool avx;
    uint32_t mxcsr;
    struct kw_range signal_stacks;
    size_t frame_offset; /* Where in a signal stack the kernel puts its frame. */
    struct kw_range threads;
    struct kw_range zone;
    const struct kw_grant *grant;
    uint32_t domain_count;
    uint32_t pkru_offset; /* In a signal frame's XSAVE area. */
    bool hooks;
    bool sealed; /* See memory/zone.h. */
    uint8_t guarded_pkey;
    uint8_t common_pkey;      /* Open even to a confined library. 0 if the policy confines none. */
    uint32_t shadow_no_write; /* The PKRU bit that guards the shadow stack. 0 if there is none. */
    struct kw_domain domains[KW_MONITOR + 1];
    struct kw_back_end back_end;
    bool private_frames;  /* Signal stacks are closed to outside code. */
    bool helper;          /* See entry/helpers.h. */
    bool trusted_filters; /* Root installed each seccomp filter that the process started with. */
    bool has_blind;       /* See kw_is_blind(). */
    bool tight_fence;     /* All confined domains are, so the fence exempts none of the monitor. */
} __attribute__((aligned(KW_PAGE)));

extern struct kw_fixed kw_fixed;

/* An instruction that runs once with more rights than its thread; see core/signals/step.h. */
struct kw_step {
    uintptr_t code; /* 0 if there is none. */
    uint64_t mask;
    uint32_t opened; /* See the back end's step_bits(). */
};

struct kw_local {
    uint64_t hints[KW_MONITOR + 1]; /* The byte offset of the slot last used, shifted by 32. */
    stack_t altstack;               /* As the program set it. The kernel's is the monitor's. */
    uint32_t view;                  /* See memory/view.c. */
    bool segv_blocked;              /* As the program set it. The kernel's never is. */
    bool segv_pending;
    bool has_parked;       /* A signal has interrupted a domain in this thread. */
    bool has_fence;        /* Neither a new thread nor a fork inherits that. */
    uintptr_t confined_sp; /* Where the stack stood when a confined library was last entered. */
    int *error;            /* The program's errno, once a confined library has been called. */
    struct kw_crossing *crossing; /* The innermost. */
    struct kw_step step;
    /* See lookup/runtimes.h. A strand is of use only in the instance that it was made in. */
    struct kw_fence *fence;
    uint16_t strands[KW_MAX_DOMAINS];
    uint32_t instances[KW_MAX_DOMAINS];
};

extern __thread struct kw_local kw_local __attribute__((tls_model("initial-exec")));

#define kw_each_domain(domain)                                                                     \
    for (const struct kw_domain *domain = kw_fixed.domains;                                        \
         (domain) < kw_fixed.domains + kw_fixed.domain_count; (domain)++)

/* Whether the policy itself says so. */
static inline bool kw_asked(enum kw_grant_flag flag)
{
    return kw_fixed.grant->flags & flag;
}

/*
 * Audit mode allows what the "unsafe" entries do, and reports its use. A helper may have threads
 * for as long as it has no key.
 */
static inline bool kw_granted(enum kw_grant_flag flag)
{
    bool unsafe = flag & (KW_GRANT_WRITABLE_CODE | KW_GRANT_THREADS_SHARE_VIEW);
    return kw_asked(flag) || (unsafe && kw_asked(KW_GRANT_AUDIT)) ||
           (flag == KW_GRANT_THREADS_SHARE_VIEW && kw_fixed.helper);
}

/* The monitor's globals, but for the fixed and plain ones. */
struct kw_range kw_guarded_range(void);

/* Whether the program may start a second thread. */
static inline bool kw_allows_threads(void)
{
    return kw_fixed.back_end.thread_rights || kw_granted(KW_GRANT_THREADS_SHARE_VIEW);
}

/* A key's two bits in PKRU. */
#define KW_KEYS 16
#define KW_NO_ACCESS(pkey) (1U << 2 * (pkey))
#define KW_NO_WRITE(pkey) (2U << 2 * (pkey))
#define KW_NO_RIGHTS(pkey) (3U << 2 * (pkey))

/* Whether the program may not name this key in a system call. */
static inline bool kw_key_is_ours(long pkey)
{
    return pkey > 0 && pkey < KW_KEYS && (kw_fixed.ours & KW_NO_RIGHTS(pkey));
}

/* From the linker: the ELF header, the end of the code, and the addresses kept for stubs. */
extern char __ehdr_start[], __etext[], kw_stubs_start[], kw_stubs_end[];

#endif
