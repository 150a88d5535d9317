/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/fuzz/monitor/check.h"
#include "tests/fuzz/monitor/filter_model.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_CALL(number) LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1)
#define FILTER(...)                                                                                \
    filter_of((struct sock_filter[]){__VA_ARGS__}, sizeof((struct sock_filter[]){__VA_ARGS__}))

static const struct kw_shielded shielded = {{0x7f0000001000, 0x8000}, 0x7f0000002000};
static const struct seccomp_data any_call;

static struct kw_filter *filter_of(const struct sock_filter *steps, size_t size)
{
    static struct kw_filter filter;
    memcpy(filter.code, steps, size);
    filter.length = size / sizeof(*steps);
    return &filter;
}

TEST(filter_keeps_every_verdict_outside_and_only_honest_ones_inside)
{
    const uint32_t verdicts[] = {
        SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_KILL_THREAD, SECCOMP_RET_TRAP | 7,
        SECCOMP_RET_ERRNO,        SECCOMP_RET_ERRNO | 38,  SECCOMP_RET_USER_NOTIF,
        SECCOMP_RET_TRACE,        SECCOMP_RET_LOG,         0x12340000,
    };
    for (size_t i = 0; i < KW_COUNT(verdicts); i++) {
        for (int number = 0; number < 4; number++)
            CHECK(filter_check(FILTER(IF_CALL(1), RETURN(verdicts[i]), IF_CALL(2),
                                      RETURN(SECCOMP_RET_ERRNO | 5), IF_CALL(3),
                                      RETURN(verdicts[i]), RETURN(SECCOMP_RET_ALLOW)),
                               shielded, (struct seccomp_data){.nr = number}) == 0);
    }
}

TEST(filter_that_computes_its_verdict_or_runs_off_its_end_is_refused)
{
    CHECK(filter_check(FILTER(BPF_STMT(BPF_RET | BPF_A, 0)), shielded, any_call) == -EINVAL);
    CHECK(filter_check(FILTER(RETURN(0), LOAD(nr)), shielded, any_call) == -EINVAL);
    CHECK(filter_check(FILTER(IF_CALL(1), RETURN(0)), shielded, any_call) == -EINVAL);
    CHECK(filter_check(FILTER(BPF_STMT(BPF_JMP | BPF_JA, 8), RETURN(0)), shielded, any_call) ==
          -EINVAL);
}

TEST(filter_shares_one_tail_for_each_verdict_and_needs_room_for_it)
{
    struct kw_filter *filter = FILTER(RETURN(0));
    while (filter->length < BPF_MAXINSNS - 8)
        filter->code[filter->length++] = filter->code[0];
    CHECK(filter_check(filter, shielded, any_call) == 0);
    filter->code[filter->length++] = filter->code[0];
    CHECK(filter_check(filter, shielded, any_call) == -ENOMEM);
}

TEST(filter_is_refused_if_the_code_straddles_four_gibibytes)
{
    struct kw_shielded across = {{0xfffff000, 0x2000}, 0xfffff800};
    CHECK(filter_check(FILTER(RETURN(0)), across, any_call) == -ENOMEM);
}

/* Division by zero ends a filter with the verdict 0, which kills only the thread. */
TEST(filter_that_can_divide_by_zero_is_refused)
{
    CHECK(filter_check(FILTER(BPF_STMT(BPF_ALU | BPF_DIV | BPF_X, 0), RETURN(SECCOMP_RET_ALLOW)),
                       shielded, any_call) == -EINVAL);
    CHECK(filter_check(FILTER(BPF_STMT(BPF_ALU | BPF_DIV | BPF_K, 3), RETURN(SECCOMP_RET_ALLOW)),
                       shielded, any_call) == 0);
}

/* This program's code is the shielded one, and libc's is outside. */
TEST(filter_does_in_the_kernel_what_the_model_says)
{
    extern char __executable_start[], __etext[];
    struct kw_shielded own = {kw_between((uintptr_t)__executable_start, (uintptr_t)__etext),
                              (uintptr_t)__executable_start};
    struct kw_filter *filter =
        FILTER(IF_CALL(SYS_getppid), RETURN(SECCOMP_RET_ERRNO), RETURN(SECCOMP_RET_ALLOW));
    CHECK(kw_filter_rewrite(filter, own) == 0);
    struct sock_fprog program = {(unsigned short)filter->length, filter->code};
    CHECK(getppid() != 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    CHECK(getppid() == 0 && kw_syscall(SYS_getppid) == -EPERM);
    CHECK(kw_syscall(SYS_getpid) == getpid());
}
