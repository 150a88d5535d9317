/* SPDX-License-Identifier: Apache-2.0 */
/* The signals that a confined library raises in the course of its work. */
#ifndef KEYWALL_MONITOR_CORE_SIGNALS_CONFINED_H
#define KEYWALL_MONITOR_CORE_SIGNALS_CONFINED_H

#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/state.h"

/* What the frame's code runs with, beside its rights. Changes take effect when it goes on. */
struct kw_setting {
    uintptr_t thread_pointer; /* 0 for the program's. */
    struct kw_local *local;
    bool is_fenced;
};

enum kw_verdict {
    KW_NOT_OURS,
    KW_GOES_ON,
    KW_STRAY, /* Have kw_stray_access() run as a handler. The frame's siginfo is ready for it. */
};

/* For a SIGSEGV from the CPU, or a SIGSYS. */
enum kw_verdict kw_handle_confined(struct kw_frame *frame, struct kw_setting *setting);

#endif
