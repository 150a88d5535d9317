/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The C that the gates call. These are the only calls that go from a layer to one that builds on
 * it, and the build allows them only from assembly.
 */
#ifndef KEYWALL_MONITOR_GATES_HANDLERS_H
#define KEYWALL_MONITOR_GATES_HANDLERS_H

#include "sdk/monitor/base/call.h"
#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/gates/syscalls.h"

#include <unwind.h>

struct kw_strand;

/* With the monitor's rights. */
long kw_dispatch(long operation, long a, long b, long c, long d, long e);
void kw_signal_arrived(struct kw_frame *frame);

/* With the rights of whoever made a diverted system call. */
enum kw_disposal kw_syscall_diverted(struct kw_syscall_frame *frame);
/* It failed with EFAULT: reports it if a library's memory is why. */
void kw_report_closed_buffer(const struct kw_syscall_frame *frame);
void kw_thread_begin(const struct kw_birth *birth);

/* Outside, when a handler has returned to kw_own_return. */
struct kw_departure {
    uint64_t mask;
    int64_t rights; /* Negative, with nothing done, if only the monitor can finish this return. */
} kw_leave_handler(const struct kw_context *context);

/* With a strict domain's rights. The number is one of kw_absent_imports. */
uintptr_t kw_absent_called(const void *first_argument, size_t number);

/* Called by kw_call_hold. Returns where to jump with the call, or 0 if it has its results. */
uintptr_t kw_detoured(struct kw_call *call);

/* A strand has left its domain, for a KW_LEFT_FOR reason. See pku_confine.S. */
struct kw_strand *kw_confined_left(void *held, long reason);

/* Of the gates' frames. Has the unwinder run the gate's exit, and carry on outside. */
_Unwind_Reason_Code kw_gate_personality(int version, _Unwind_Action actions,
                                        _Unwind_Exception_Class class,
                                        struct _Unwind_Exception *exception,
                                        struct _Unwind_Context *context);
/* Of kw_call_catching(). Stops whatever is thrown. */
_Unwind_Reason_Code kw_catching_personality(int version, _Unwind_Action actions,
                                            _Unwind_Exception_Class class,
                                            struct _Unwind_Exception *exception,
                                            struct _Unwind_Context *context);

#endif
