/* SPDX-License-Identifier: GPL-2.0 */
/* How a hook is declared. */
#ifndef KEYWALL_BPF_HOOK_H
#define KEYWALL_BPF_HOOK_H

#include "bpf/kernel.h"

/*
 * A hook names the kernel's parameters up to the last that it uses, with "void *" for any pointer.
 * The variable carries their types into the object's BTF, where the daemon compares them with the
 * running kernel's.
 */
#define HOOK(section, name, parameters...)                                                         \
    static void (*takes_##name)(parameters) __attribute__((used));                                 \
    SEC(section) int BPF_PROG(name, ##parameters)

#endif
