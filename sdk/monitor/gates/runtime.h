/* SPDX-License-Identifier: Apache-2.0 */
/* What C code needs of pku_confine.S and bytes.S. */
#ifndef KEYWALL_MONITOR_GATES_RUNTIME_H
#define KEYWALL_MONITOR_GATES_RUNTIME_H

#include "sdk/monitor/base/call.h"
#include "sdk/monitor/gates/syscalls.h"
#include "sdk/monitor/lookup/runtimes.h"

/* Makes the call in a confined library, on "stack". */
void kw_confined_gate(struct kw_call *call, uintptr_t target, uintptr_t stack,
                      struct kw_strand *strand);
extern const uintptr_t kw_lowerings[KW_MAX_DOMAINS];
extern char kw_confined_returned[]; /* Where that call returns to. */

/* These run inside. "reason" is a KW_LEFT_FOR value. */
void kw_confined_leave(void *held, long reason);
extern char kw_runtime_service[], kw_runtime_syscall[], kw_runtime_begin[];

/* A runtime's system call, on its stack. */
struct kw_runtime_request {
    struct kw_syscall_frame frame;
    long is_passed; /* The answer: it is to make the call itself, with its own rights. */
};
_Static_assert(offsetof(struct kw_runtime_request, is_passed) == KW_REQUEST_IS_PASSED, "layout.h");

/* It has a page to itself. */
void kw_load_thread_pointer(uintptr_t pointer);

/* Only a process that confines a library may run the monitor's one WRFSBASE. */
static inline long kw_close_runtime_gate(void)
{
    return kw_mprotect((struct kw_range){(uintptr_t)kw_load_thread_pointer, KW_PAGE}, PROT_READ);
}

static inline uintptr_t kw_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("rdfsbase %0" : "=r"(pointer));
    return pointer;
}

/* These change vector registers above xmm7, and the upper halves of all. */
size_t kw_same_bytes(const void *a, const void *b, size_t size);
void kw_copy_bytes(void *to, const void *from, size_t size);
void kw_merge_bytes(void *to, const void *from, const void *before, size_t size);

#endif
