/* SPDX-License-Identifier: Apache-2.0 */
/* Leaving a domain without returning: exceptions, cancellation, pthread_exit and longjmp. */
#ifndef KEYWALL_MONITOR_UNWIND_H
#define KEYWALL_MONITOR_UNWIND_H

#include <setjmp.h>
#include <unwind.h>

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

/* Stand in for libc's longjmp family and __longjmp_chk. */
_Noreturn void kw_longjmp(struct __jmp_buf_tag *target, int value);
_Noreturn void kw_longjmp_checked(struct __jmp_buf_tag *target, int value);

#endif
