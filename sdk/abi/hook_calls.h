/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The monitor's calls to the hooks: prctl(KW_PRCTL, call, argument, 0, 0).
 *
 * A BPF LSM program can answer only with a negative errno, so answers use values that no real
 * errno has. Without the hooks, and in a task that matches no policy, the kernel says EINVAL.
 *
 * A process keeps its monitor across an upgrade, so old monitors meet new hooks. No number here is
 * ever changed or reused: a new meaning takes a new call.
 */
#ifndef KEYWALL_ABI_HOOK_CALLS_H
#define KEYWALL_ABI_HOOK_CALLS_H

#define KW_PRCTL 0x4b57414c /* "KWAL" */

enum kw_hook_call {
    /* Fails with KW_ANSWER_BYTE plus byte number "argument" (0 is lowest) of the grant's id. */
    KW_CALL_GRANT_ID = 1,
    /*
     * Takes a struct kw_enrolment, and fails with KW_ANSWER_DONE. A pending task must name its own
     * grant. An enrolled one must hold the monitor's witness. Otherwise EPERM.
     */
    KW_CALL_ENROL,
    /* Takes a struct kw_event from a pending or enrolled task, and fails with KW_ANSWER_DONE. */
    KW_CALL_EVENT,
    /* Answers as KW_CALL_GRANT_ID does, with the guards whose hooks failed their trial. */
    KW_CALL_MISSING_GUARDS,
    /* Answers likewise, with the kw_start_facts that hold. Only before the enrolment. */
    KW_CALL_START_FACTS,
};

enum kw_start_fact {
    /* The program doesn't match. It may enrol, and is released if it maps another file first. */
    KW_STARTS_AS_HELPER = 1 << 0,
    KW_STARTS_WITH_TRUSTED_FILTERS = 1 << 1, /* Root installed each seccomp filter that it has. */
};

/* On the monitor's mmap of a file that it is about to inspect: MAP_EXECUTABLE, which is ignored. */
#define KW_MAP_VIEW 0x1000

/* To a TLS domain's open of its file, unless the thread is alone with its descriptors. */
#define KW_ANSWER_NOT_ALONE 2046
#define KW_ANSWER_DONE 2047
#define KW_ANSWER_BYTE 2048

#endif
