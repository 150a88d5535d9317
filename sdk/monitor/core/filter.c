/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/filter.h"

#include "sdk/monitor/base/string.h"

#include <linux/seccomp.h>

#define IP_LOW offsetof(struct seccomp_data, instruction_pointer)
#define IP_HIGH (IP_LOW + sizeof(uint32_t))
#define TAIL_LENGTH 8

static bool can_deceive(uint32_t verdict)
{
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG &&
           action != SECCOMP_RET_KILL_PROCESS;
}

/* Returns where a tail that ends in this verdict starts, or 0 if there is no room for one. */
static size_t tail_for(struct kw_filter *filter, size_t first_tail, uint32_t verdict,
                       struct kw_shielded shielded)
{
    uintptr_t start = shielded.code.start;
    uintptr_t end = kw_end(shielded.code);
    const struct sock_filter tail[TAIL_LENGTH] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, IP_HIGH),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(start >> 32), 0, 5),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, IP_LOW),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (uint32_t)start, 0, 3),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, (uint32_t)end, 2, 0),
        /* The program's own calls pass through there, and keep their verdicts. */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)shielded.passed, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, verdict),
    };
    for (size_t at = first_tail; at < filter->length; at += TAIL_LENGTH) {
        if (filter->code[at + TAIL_LENGTH - 1].k == verdict)
            return at;
    }
    if (filter->length + TAIL_LENGTH > BPF_MAXINSNS || start >> 32 != end >> 32)
        return 0;
    memcpy(filter->code + filter->length, tail, sizeof(tail));
    filter->length += TAIL_LENGTH;
    return filter->length - TAIL_LENGTH;
}

/* The kernel checks jumps against the longer filter, where one could land inside a tail. */
static bool jumps_past(const struct sock_filter *step, size_t steps_after)
{
    if (BPF_CLASS(step->code) != BPF_JMP)
        return false;
    return (BPF_OP(step->code) == BPF_JA ? step->k : kw_max(step->jt, step->jf)) >= steps_after;
}

/* Dividing by zero is one way: it ends the filter with the verdict that kills only the thread. */
static bool computes_verdict(const struct sock_filter *step)
{
    if (BPF_CLASS(step->code) == BPF_RET)
        return step->code != (BPF_RET | BPF_K);
    return step->code == (BPF_ALU | BPF_DIV | BPF_X);
}

long kw_filter_rewrite(struct kw_filter *filter, struct kw_shielded shielded)
{
    size_t length = filter->length;
    if (BPF_CLASS(filter->code[length - 1].code) != BPF_RET)
        return -EINVAL;
    for (size_t at = 0; at < length; at++) {
        struct sock_filter *step = &filter->code[at];
        if (jumps_past(step, length - at - 1) || computes_verdict(step))
            return -EINVAL;
        if (step->code != (BPF_RET | BPF_K) || !can_deceive(step->k))
            continue;
        size_t tail = tail_for(filter, length, step->k, shielded);
        if (!tail)
            return -ENOMEM;
        *step = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, (uint32_t)(tail - at - 1));
    }
    return 0;
}
