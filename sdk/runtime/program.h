/* SPDX-License-Identifier: Apache-2.0 */
/* What the runtime knows of the program that it lies in. */
#ifndef KEYWALL_RUNTIME_PROGRAM_H
#define KEYWALL_RUNTIME_PROGRAM_H

#include "sdk/abi/runtime.h"

#include <dlfcn.h>

struct kw_program {
    kw_service_function *serve; /* NULL until main() runs. */
    uintptr_t arena_start;
    size_t arena_size;
};

extern struct kw_program kw_program __attribute__((visibility("hidden")));

static inline bool kw_is_programs(const void *pointer)
{
    return (uintptr_t)pointer - kw_program.arena_start >= kw_program.arena_size && pointer &&
           kw_program.serve;
}

/* libc's own definition of a function that the runtime stands in for. */
#define KW_LIBCS(name)                                                                             \
    ({                                                                                             \
        static __typeof__(&(name)) found;                                                          \
        found ? found : (found = (__typeof__(found))dlsym(RTLD_NEXT, #name));                      \
    })

#endif
