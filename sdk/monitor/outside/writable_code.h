/* SPDX-License-Identifier: Apache-2.0 */
/*
 * "jit: inspect" for memory that the program wants writable and executable at once. Each page is
 * really one or the other, and a fault turns it: it is inspected whenever it becomes executable.
 * The program could make the same changes by mprotect, so nothing here is trusted.
 *
 * A system call can't turn a page, so one that writes to an executable page gives EFAULT.
 * Inspection needs one free descriptor. After mprotect has given generated code other rights,
 * MADV_DONTNEED brings back its last inspected bytes, and not zeros.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_WRITABLE_CODE_H
#define KEYWALL_MONITOR_OUTSIDE_WRITABLE_CODE_H

#include "sdk/monitor/gates/syscalls.h"

#include <signal.h>

/* For an mmap or mprotect that asks for both. KW_NOT_INSPECTABLE if it can't be served so. */
long kw_serve_writable_code(const struct kw_syscall_frame *frame);

/* Whether any such memory is in the range. */
bool kw_has_writable_code(struct kw_range range);

/* Before the range is given other rights, or is unmapped or mapped over. */
void kw_forget_writable_code(struct kw_range range, bool unmapped);

/* The program has made its own code executable, and may yet want to write to it too. */
void kw_note_generated_code(struct kw_range range);

/* MADV_DONTNEED, which would bring a turned page's last code back, and not zeros. */
long kw_discard_writable_code(struct kw_range range);

/*
 * Runs as a handler of SIGSEGV would, with every signal blocked. In a callback it sees no
 * registers, so si_errno says whether the instruction starts in the page that it faulted on.
 */
void kw_turn_page(int signal, const siginfo_t *info, const ucontext_t *context);

#endif
