/* SPDX-License-Identifier: Apache-2.0 */
/* Installing a filter for the program, as filter.h changes it. */
#include "sdk/monitor/core/filter.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/syscalls.h"
#include "sdk/monitor/lookup/protected.h"

#include <linux/seccomp.h>

long kw_serve_install_filter(const struct kw_install_filter_request *request)
{
    struct kw_filter filter;
    struct sock_fprog program;
    unsigned flags = (unsigned)request->flags;
    /* Libraries ask this way which flags the kernel knows. */
    if (!request->program)
        return kw_syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, 0);
    if (!kw_copy_from_outside(&program, (struct kw_range){request->program, sizeof(program)}))
        return -EFAULT;
    if (!program.len || program.len > BPF_MAXINSNS)
        return -EINVAL;
    struct kw_range code = {(uintptr_t)program.filter, program.len * sizeof(*program.filter)};
    if (!kw_copy_from_outside(filter.code, code))
        return -EFAULT;
    filter.length = program.len;
    struct kw_shielded monitor = {kw_between((uintptr_t)__ehdr_start, (uintptr_t)__etext),
                                  (uintptr_t)kw_syscall_passed};
    long result = kw_filter_rewrite(&filter, monitor);
    if (kw_failed(result))
        return result;
    program = (struct sock_fprog){(unsigned short)filter.length, filter.code};
    return kw_syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}
