// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the watches so that a preemptible kernel can't skip them.
 *
 * The kernel skips an fentry or tracepoint program while another task is preempted inside the same
 * program on that CPU, and any process can arrange that. It skips a kprobe's program too, while a
 * task is preempted inside a map operation of bpf().
 *
 * But it handles every kprobe with preemption off, and where two share an address it calls
 * aggr_pre_handler(). So the daemon puts two idle kprobes on each watched function, and the checks
 * run in an fentry program on that handler. No task is ever preempted there.
 */
#include "bpf/state.h"
#include "bpf/watches.h"

/* The address of each watch's kprobes, or 0. */
__u64 kw_probes[KW_WATCH_COUNT];
/* Of the kprobe that the daemon made last. */
__u64 kw_last_probe;

#define DECLARE(name) extern int name##_probed(__u64 first, __u64 second);
KW_WATCHES(DECLARE)

/* Only a kprobe with a program can be pinned. */
SEC("kprobe")
int kw_idle(void *context)
{
    return 0;
}

/* Attached only while the daemon makes the kprobes. It may not read the kernel's symbols. */
HOOK("fentry/enable_kprobe", kw_note_probe, struct kprobe *probe)
{
    if (is_observed())
        kw_last_probe = (__u64)BPF_CORE_READ(probe, addr);
    return 0;
}

HOOK("fentry/aggr_pre_handler", kw_run_watch, struct kprobe *probe, struct pt_regs *registers)
{
    __u64 address;

    if (!current_task()->bpf_storage)
        return 0;
    address = (__u64)BPF_CORE_READ(probe, addr);
#define RUN(name)                                                                                  \
    if (address == kw_probes[name##_number])                                                       \
        name##_probed(registers->di, registers->si);
    KW_WATCHES(RUN)
    return 0;
}
