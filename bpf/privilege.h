/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_BPF_PRIVILEGE_H
#define KEYWALL_BPF_PRIVILEGE_H

#include <linux/capability.h>

#include "bpf/kernel.h"

/* Root is trusted, but only the machine's own: any user can be root in a namespace. */
static __always_inline bool may_debug_anything(const struct cred *cred)
{
    __u32 capabilities = 0;

    bpf_probe_read_kernel(&capabilities, sizeof(capabilities), &cred->cap_effective);
    return (capabilities & (1U << CAP_SYS_PTRACE)) && cred->user_ns->level == 0;
}

#endif
