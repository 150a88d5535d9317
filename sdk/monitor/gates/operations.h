/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The way into the monitor. One operation runs at a time, with signals blocked, on the monitor's
 * stack and with its rights. core/dispatch.c says when each is permitted.
 *
 * A request travels in registers, since its caller's stack may be closed to the monitor. It comes
 * from outside, and is not trusted. A field named "domain" is a domain's number, and comes first.
 */
#ifndef KEYWALL_MONITOR_GATES_OPERATIONS_H
#define KEYWALL_MONITOR_GATES_OPERATIONS_H

#include "sdk/monitor/base/sys.h"

struct kw_start_request {
    long unused;
};

/* As mmap and mprotect. An ELF file's code is rewritten; anything else needs jit: inspect. */
struct kw_map_code_request {
    uintptr_t address;
    size_t size;
    uint64_t offset;
    int protection;
    int flags;
    long file;
};
struct kw_protect_code_request {
    uintptr_t address;
    size_t size;
    long protection;
};
/* Not an errno that those calls give: the request can't be vetted, and nothing was done. */
#define KW_NOT_INSPECTABLE (-ENOEXEC)
/* From the start: the program is a helper of a kind that the monitor refuses. */
#define KW_UNFIT_HELPER (-ENOEXEC)

/* ld.so has mapped an object, and bound none of it. */
struct kw_object_opened_request {
    uintptr_t base;
    uintptr_t path;
    int main_namespace;
    int lasting; /* It will never be unmapped. */
};
/* A protected library is relocated, and its constructors are next. */
struct kw_object_relocated_request {
    uintptr_t base;
};
/* ld.so is about to unmap an object. */
struct kw_object_closed_request {
    uintptr_t base;
};

/* Returns the byte offset of a new slot. */
struct kw_add_slot_request {
    size_t domain;
};
/* Returns a stub that calls the function inside the domain. */
struct kw_gate_for_request {
    size_t domain;
    uintptr_t function;
};
/* Returns a stub that calls the function outside the domain, as the numbered rule describes. */
struct kw_add_callback_request {
    size_t domain;
    uintptr_t function;
    size_t rule;
};

/* As mmap, munmap, mprotect and brk, in a private runtime's areas. */
struct kw_runtime_map_request {
    size_t domain;
    uintptr_t address;
    size_t size;
    uint32_t first_page; /* Of the file. */
    uint16_t protection;
    uint16_t area; /* enum kw_area. MAP_FIXED overrides it. */
    int flags;
    int file;
};
struct kw_runtime_unmap_request {
    size_t domain;
    uintptr_t address;
    size_t size;
};
struct kw_runtime_protect_request {
    size_t domain;
    uintptr_t address;
    size_t size;
    long protection;
};
struct kw_runtime_break_request {
    size_t domain;
    uintptr_t address;
};

/* Puts all of a runtime's memory back as it was when its library had been loaded. */
struct kw_runtime_restore_request {
    size_t domain;
};

/* The runtime has loaded, at "base", the library that a facade stands for. */
struct kw_bind_facade_request {
    uintptr_t facade;
    uintptr_t base;
    uintptr_t handle;
};

/* A loan has ended: its pages get key 0 again. */
struct kw_unkey_loan_request {
    uintptr_t address;
    size_t size;
};

/* As clone. The thread starts outside every domain, on the struct kw_birth at "birth". */
struct kw_start_thread_request {
    unsigned long flags;
    uintptr_t birth;
    uintptr_t parent_tid;
    uintptr_t child_tid;
    uintptr_t tls;
};
/* Returns the id of a child that runs the struct kw_script. */
struct kw_spawn_request {
    uintptr_t script;
};
/* The program is about to install a filter, by itself or by the next operation. */
struct kw_before_filter_request {
    long unused;
};
/* As SECCOMP_SET_MODE_FILTER. "program" is a struct sock_fprog. */
struct kw_install_filter_request {
    unsigned long flags;
    uintptr_t program;
};

struct kw_before_fork_request {
    long has_parked;
};
struct kw_after_fork_request {
    long unused;
};

#define KW_OPERATIONS(OPERATION)                                                                   \
    OPERATION(start)                                                                               \
    OPERATION(map_code)                                                                            \
    OPERATION(protect_code)                                                                        \
    OPERATION(object_opened)                                                                       \
    OPERATION(object_relocated)                                                                    \
    OPERATION(object_closed)                                                                       \
    OPERATION(add_slot)                                                                            \
    OPERATION(gate_for)                                                                            \
    OPERATION(add_callback)                                                                        \
    OPERATION(runtime_map)                                                                         \
    OPERATION(runtime_unmap)                                                                       \
    OPERATION(runtime_break)                                                                       \
    OPERATION(runtime_protect)                                                                     \
    OPERATION(runtime_restore)                                                                     \
    OPERATION(bind_facade)                                                                         \
    OPERATION(unkey_loan)                                                                          \
    OPERATION(start_thread)                                                                        \
    OPERATION(spawn)                                                                               \
    OPERATION(before_filter)                                                                       \
    OPERATION(install_filter)                                                                      \
    OPERATION(before_fork)                                                                         \
    OPERATION(after_fork)

#define KW_OPERATION_NUMBER(name) KW_OPERATION_##name,
enum kw_operation { KW_OPERATIONS(KW_OPERATION_NUMBER) KW_OPERATION_COUNT };

#define KW_REQUEST_WORDS 5
#define KW_REQUEST_MEMBER(name) struct kw_##name##_request name;
union kw_request {
    long words[KW_REQUEST_WORDS];
    KW_OPERATIONS(KW_REQUEST_MEMBER)
};
_Static_assert(sizeof(union kw_request) == KW_REQUEST_WORDS * sizeof(long), "five registers");

long kw_monitor_call(long operation, long a, long b, long c, long d, long e);

/* The words that a request doesn't use are zero, since they may leave a domain. */
#define KW_OPERATION_CALLER(name)                                                                  \
    static inline long kw_ask_##name(struct kw_##name##_request fields)                            \
    {                                                                                              \
        union kw_request request = {.words = {0}};                                                 \
        request.name = fields;                                                                     \
        const long *w = request.words;                                                             \
        return kw_monitor_call(KW_OPERATION_##name, w[0], w[1], w[2], w[3], w[4]);                 \
    }
KW_OPERATIONS(KW_OPERATION_CALLER)

/* As in kw_monitor(add_slot, .domain = 0). */
#define kw_monitor(name, ...) kw_ask_##name((struct kw_##name##_request){__VA_ARGS__})

/* Makes the system call that forks, at a moment when no other thread holds a lock of ours. */
long kw_fork(long number, const long arguments[6]);

#endif
