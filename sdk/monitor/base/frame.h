/* SPDX-License-Identifier: Apache-2.0 */
/* The kernel's signal frame on x86-64. */
#ifndef KEYWALL_MONITOR_BASE_FRAME_H
#define KEYWALL_MONITOR_BASE_FRAME_H

#include "sdk/monitor/base/sys.h"

#include <signal.h>
#include <sys/ucontext.h>

/* The start of an FXSAVE or XSAVE area, with the kernel's notes in its spare bytes. */
struct kw_fp_state {
    uint8_t x87_control[24];
    uint32_t mxcsr;
    uint32_t mxcsr_mask;
    uint8_t registers[432];
    uint32_t magic;
    uint32_t extended_size;
    uint64_t features;
    uint32_t xsave_size;
    uint32_t padding[7];
    /* The rest is there only with the magic. */
    uint64_t present;
    uint64_t reserved[7];
    uint8_t extended[];
};

struct kw_context {
    unsigned long flags;
    void *link;
    stack_t altstack;
    greg_t registers[NGREG];
    struct kw_fp_state *fp;
    unsigned long reserved[8];
    uint64_t mask;
};

struct kw_frame {
    uintptr_t return_address;
    struct kw_context context;
    siginfo_t info;
};

static inline uintptr_t kw_register(const struct kw_frame *frame, int name)
{
    return (uintptr_t)frame->context.registers[name];
}

static inline void kw_set_register(struct kw_frame *frame, int name, uintptr_t value)
{
    frame->context.registers[name] = (greg_t)value;
}

bool kw_is_xsave(const struct kw_fp_state *fp);
size_t kw_fp_size(const struct kw_fp_state *fp);
/* Loads the registers of "from", and keeps the kernel's notes. Sizes are kw_fp_size(to). */
void kw_fp_load(struct kw_fp_state *to, const struct kw_fp_state *from);
/* Every register as at exec. Only the second leaves none of their old values in the frame. */
void kw_fp_reset(struct kw_fp_state *fp);
void kw_fp_erase(struct kw_fp_state *fp);

/* pku only. */
uint32_t kw_fp_rights(const struct kw_fp_state *fp);
void kw_fp_set_rights(struct kw_fp_state *fp, uint32_t rights);

/* Bits of a page fault's error code. */
#define KW_FAULT_WRITE 0x02
#define KW_FAULT_FETCH 0x10

/* In rflags: the CPU traps after each instruction. */
#define KW_TRAP_FLAG 0x100UL

static inline bool kw_runs_between(const struct kw_frame *frame, const char *start, const char *end)
{
    return kw_contains(kw_between((uintptr_t)start, (uintptr_t)end), kw_register(frame, REG_RIP));
}

/* A flag of sigaltstack that libc's headers lack. */
#define KW_SS_AUTODISARM (1U << 31)

#endif
