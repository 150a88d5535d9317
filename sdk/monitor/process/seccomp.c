/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/process/seccomp.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/operations.h"
#include "sdk/monitor/process/syscalls.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

#define IP_LOW offsetof(struct seccomp_data, instruction_pointer)
#define IP_HIGH (IP_LOW + sizeof(uint32_t))
#define TAIL_LENGTH 8

extern char __ehdr_start[], __etext[];

struct filter {
    struct sock_filter code[BPF_MAXINSNS];
    size_t length;
};

static bool can_deceive(uint32_t verdict)
{
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG &&
           action != SECCOMP_RET_KILL_PROCESS;
}

/* Returns where a tail that ends in this verdict starts, or 0 if there is no room for one. */
static size_t tail_for(struct filter *filter, size_t first_tail, uint32_t verdict)
{
    uintptr_t start = (uintptr_t)__ehdr_start;
    const struct sock_filter tail[TAIL_LENGTH] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, IP_HIGH),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(start >> 32), 0, 5),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, IP_LOW),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (uint32_t)start, 0, 3),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, (uint32_t)(uintptr_t)__etext, 2, 0),
        /* The program's own calls pass through there, and keep their verdicts. */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(uintptr_t)kw_syscall_passed, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, verdict),
    };
    for (size_t at = first_tail; at < filter->length; at += TAIL_LENGTH) {
        if (filter->code[at + TAIL_LENGTH - 1].k == verdict)
            return at;
    }
    if (filter->length + TAIL_LENGTH > BPF_MAXINSNS || start >> 32 != (uintptr_t)__etext >> 32)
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

static long redirect_returns(struct filter *filter)
{
    size_t length = filter->length;
    if (BPF_CLASS(filter->code[length - 1].code) != BPF_RET)
        return -EINVAL;
    for (size_t at = 0; at < length; at++) {
        struct sock_filter *step = &filter->code[at];
        bool returns = BPF_CLASS(step->code) == BPF_RET;
        if (jumps_past(step, length - at - 1) || (returns && step->code != (BPF_RET | BPF_K)))
            return -EINVAL;
        if (!returns || !can_deceive(step->k))
            continue;
        size_t tail = tail_for(filter, length, step->k);
        if (!tail)
            return -ENOMEM;
        *step = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, (uint32_t)(tail - at - 1));
    }
    return 0;
}

long kw_install_filter(unsigned flags, uintptr_t program)
{
    struct filter filter;
    struct sock_fprog request;
    kw_touch_witness();
    /* Libraries ask this way which flags the kernel knows. */
    if (!program)
        return kw_syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, 0);
    if (!kw_is_outside((struct kw_range){program, sizeof(request)}))
        return -EFAULT;
    memcpy(&request, (const void *)program, sizeof(request));
    __asm__("" : "+m"(request));
    struct kw_range code = {(uintptr_t)request.filter, request.len * sizeof(*request.filter)};
    if (!request.len || request.len > BPF_MAXINSNS)
        return -EINVAL;
    if (!kw_is_outside(code))
        return -EFAULT;
    memcpy(filter.code, request.filter, code.size);
    filter.length = request.len;
    long result = redirect_returns(&filter);
    if (kw_failed(result))
        return result;
    request = (struct sock_fprog){(unsigned short)filter.length, filter.code};
    return kw_syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &request);
}
