/* SPDX-License-Identifier: Apache-2.0 */
/* What entry.S defines, and what it calls. */
#ifndef KEYWALL_RETURNS_ENTRY_H
#define KEYWALL_RETURNS_ENTRY_H

#include "kmod/uapi/keywall_sign.h"

#include <stdint.h>

/* Those that a C function may change, as they were on entry. */
struct kw_registers {
    long x[19];
    const uint32_t *link;
    uint64_t flags;
    uint64_t unused;
};

long kw_call_start(long version, void (*handler)(void), long flags);

/* The module's handler is one of these two. */
void kw_fault_entry(void);
_Noreturn void kw_on_fault(const struct kw_registers *registers,
                           const struct kw_sign_failure *failure);
void kw_audit_entry(void);
void kw_on_audit(const struct kw_registers *registers, const struct kw_sign_failure *failure);

/* Routines for stubs: see patcher/patch.h. */
void kw_process_entry(void);
void kw_on_process_call(struct kw_registers *registers);
void kw_sign_by_slot(void);
void kw_check_by_slot(void);
/* The trap in which kw_check_by_slot() fails. */
extern const uint32_t kw_slot_check_trap[];

#endif
