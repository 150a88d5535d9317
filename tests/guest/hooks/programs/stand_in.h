/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The stand-in speaks the monitor's side of the protocol and does nothing else. Its witness is at a
 * known address, so the probe can ask for things, with the witness, that the monitor never would.
 */
#ifndef KEYWALL_TESTS_HOOKS_STAND_IN_H
#define KEYWALL_TESTS_HOOKS_STAND_IN_H

#include "sdk/abi/hook_calls.h"
#include "sdk/abi/report.h"

#define WITNESS 0x10000000L
#define PAGE 4096L

/* Returns a negative errno on failure. */
static inline long raw_call(long number, long a, long b, long c, long d)
{
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = 0;
    register long sixth __asm__("r9") = 0;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

static inline long hook_call(enum kw_hook_call call, long argument)
{
    return -raw_call(157 /* prctl */, KW_PRCTL, call, argument, 0);
}

/* 0 in an unmatched task. */
static inline __u64 grant_id(void)
{
    __u64 id = 0;

    for (long byte = 0; byte < 8; byte++) {
        long answer = hook_call(KW_CALL_GRANT_ID, byte);

        if (answer < KW_ANSWER_BYTE)
            return 0;
        id |= (__u64)(answer - KW_ANSWER_BYTE) << (8 * byte);
    }
    return id;
}

/* The policy's name is the one letter "mark". Returns an errno, or 0. */
static inline long enrol(__u64 id, __u64 witness, char mark)
{
    static struct kw_enrolment enrolment = {
        .header = {KW_REPORT_VERSION, KW_REPORT_ENROLMENT, sizeof(enrolment), 0}};
    long answer;

    enrolment.header.grant_id = id;
    enrolment.witness = witness;
    enrolment.policy[0] = mark;
    /* The hooks can read only resident pages, and the record may span two. */
    *(volatile __u64 *)&enrolment.domains[KW_MAX_DOMAINS - 1].data_size = 0;
    answer = hook_call(KW_CALL_ENROL, (long)&enrolment);
    return answer == KW_ANSWER_DONE ? 0 : answer;
}

#endif
