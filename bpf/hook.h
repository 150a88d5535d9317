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

/*
 * A hook on an ordinary function, which can only kill. It runs in one of two ways, which probes.c
 * explains, so it reads through pointers only with BPF_CORE_READ. List it in watches.h.
 */
#define WATCH(function, name, parameters...)                                                       \
    static __always_inline int check_##name(unsigned long long *ctx, ##parameters);                \
    HOOK("fentry/" #function, name, ##parameters)                                                  \
    {                                                                                              \
        return CHECK(name, ##parameters);                                                          \
    }                                                                                              \
    __noinline int name##_probed(__u64 first, __u64 second)                                        \
    {                                                                                              \
        unsigned long long ctx[] = {first, second};                                                \
                                                                                                   \
        return CHECK(name, ##parameters);                                                          \
    }                                                                                              \
    static __always_inline int check_##name(unsigned long long *ctx, ##parameters)

#define CHECK(name, parameters...)                                                                 \
    ({                                                                                             \
        _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wint-conversion\"")      \
            const int answer = check_##name(___bpf_ctx_cast(parameters));                          \
        _Pragma("GCC diagnostic pop") answer;                                                      \
    })

#endif
