/* SPDX-License-Identifier: Apache-2.0 */
/* Faults that concern the shadow stack. Outside code can choose every register that these read. */
#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/core/returns/pages.h"
#include "sdk/monitor/core/returns/shadow.h"
#include "sdk/monitor/core/signals/step.h"
#include "sdk/monitor/gates/pku_shadow.h"
#include "sdk/monitor/lookup/shadow.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

#define WORD sizeof(uintptr_t)

/*
 * The program's handler then sees an ordinary frame, which it can unwind. Once it has returned, the
 * gate's store faults, and finish_write() makes it.
 */
void kw_shadow_interrupted(struct kw_frame *frame)
{
    if (kw_fixed.shadow_no_write && kw_runs_between(frame, kw_shadow_open, kw_shadow_shut))
        kw_fp_set_rights(frame->context.fp,
                         kw_fp_rights(frame->context.fp) | kw_fixed.shadow_no_write);
}

/* A thread can forge a fault anywhere, so no place between a WRPKRU and its check may count. */
static bool is_storing(const struct kw_frame *frame)
{
    return kw_runs_between(frame, kw_shadow_store, kw_shadow_stored) ||
           kw_runs_between(frame, kw_shadow_inside, kw_shadow_write_end);
}

static bool is_shadow(uintptr_t address)
{
    return kw_overlaps_shadow((struct kw_range){address, 1});
}

/* Also for a domain that runs on a stack that is not its own. */
static bool finish_write(struct kw_frame *frame, uintptr_t address)
{
    struct kw_range words = {kw_register(frame, REG_RDX) - WORD, 2 * WORD};
    if (!is_storing(frame) || !kw_contains(words, address) || !is_shadow(address))
        return false;
    if (kw_page_down(words.start) != kw_page_down(address))
        kw_shadow_map(kw_shadow_of(words.start));
    if (!is_shadow(words.start) || !is_shadow(kw_end(words) - 1))
        return false;
    ((uintptr_t *)words.start)[0] = kw_register(frame, REG_RBP);
    ((uintptr_t *)words.start)[1] = kw_register(frame, REG_R11);
    kw_set_register(frame, REG_RIP, (uintptr_t)kw_shadow_written);
    return true;
}

static void report_mismatch(struct kw_frame *frame)
{
    /* Above the saved r10, and the address that kw_shadow_mismatch returns to. */
    uintptr_t slot = kw_register(frame, REG_RSP) + 2 * WORD;
    bool rbp = kw_register(frame, REG_R11) == kw_shadow_of(slot);
    struct kw_violation violation = {
        .cause = KW_CAUSE_RETURN_ADDRESS,
        .domain = kw_shadow_owner(slot),
        .address = slot,
        .code = kw_register(frame, REG_R10),
        .detail = rbp ? "frame pointer" : "return address",
    };
    kw_violate(&violation, "was returning with a changed %s", violation.detail);
    kw_set_register(frame, REG_RIP, (uintptr_t)kw_shadow_reported);
}

static bool handle_key_fault(struct kw_frame *frame, struct kw_local *local, bool write)
{
    uintptr_t address = (uintptr_t)frame->info.si_addr;
    const struct kw_domain *owner = kw_shadow_owner(kw_shadow_of(address));
    const struct kw_domain shadow = {.pkey = (uint8_t)kw_shadow_pkey()};
    if (frame->info.si_pkey != (owner ? owner : &shadow)->pkey)
        return false;
    if (!owner && write && finish_write(frame, address))
        return true;
    struct kw_violation violation = {
        .cause = write ? KW_CAUSE_WRITE : KW_CAUSE_READ,
        .domain = owner,
        .address = address,
        .code = kw_register(frame, REG_RIP),
        .detail = "the shadow stack",
    };
    kw_violate(&violation, "%s 0x%lx in the shadow stack", write ? "wrote" : "read", address);
    kw_step(frame, local, owner ? owner : &shadow);
    return true;
}

bool kw_shadow_handle_fault(struct kw_frame *frame, struct kw_local *local)
{
    uintptr_t error = kw_register(frame, REG_ERR);
    if (!kw_fixed.shadow_no_write)
        return false;
    if (kw_register(frame, REG_RIP) == (uintptr_t)kw_shadow_report) {
        report_mismatch(frame);
        return true;
    }
    if (frame->info.si_code == SI_KERNEL || (error & KW_FAULT_FETCH))
        return false;
    if (frame->info.si_code == SEGV_PKUERR)
        return handle_key_fault(frame, local, error & KW_FAULT_WRITE);

    /* A read is also refused while another thread is halfway through mapping the chunk. */
    uintptr_t word = kw_shadow_of((uintptr_t)frame->info.si_addr);
    bool is_missing = frame->info.si_code == SEGV_MAPERR || !(error & KW_FAULT_WRITE);
    if (!is_missing ||
        !kw_contains((struct kw_range){kw_register(frame, REG_RSP) - WORD, 2 * WORD}, word))
        return false;
    kw_shadow_map(word);
    return true;
}
