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
extern char kw_confined_returned[]; /* Where that call returns to. */
void kw_confined_calm(uintptr_t gate_frame);

/* Where the gates raise the fence. */
extern char kw_confined_entering[], kw_confined_called[], kw_confined_served[];

/* These run inside. */
extern char kw_runtime_service[], kw_runtime_syscall[], kw_runtime_begin[];

/* A library's call to a stub, on its stack. */
struct kw_held_call {
    uintptr_t registers[KW_CALL_REGISTERS]; /* The third becomes the second result. */
    uintptr_t rax;
    uint64_t selector; /* Becomes the address to jump to with the call, or 0 to return. */
    uintptr_t return_address;
    uintptr_t stack[KW_STACK_WORDS];
};

/* Takes a thread from a signal back inside, with the registers at KW_TCB_RESUMED. */
extern char kw_confined_resume[], kw_confined_resume_end[];

/* Makes the system call with a confined domain's rights, so the keys guard what the kernel uses. */
long kw_lowered_syscall(const struct kw_syscall_frame *frame, unsigned domain_number);
extern char kw_lowered_call[];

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

void kw_take_vectors(struct kw_call *call);
void kw_give_vectors(const struct kw_call *call);
void kw_scrub_vectors(void);

#endif
