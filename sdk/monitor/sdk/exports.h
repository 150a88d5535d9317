/* SPDX-License-Identifier: Apache-2.0 */
/* The functions that the monitor offers by name. Each table ends with a NULL name. */
#ifndef KEYWALL_MONITOR_SDK_EXPORTS_H
#define KEYWALL_MONITOR_SDK_EXPORTS_H

#include <stdint.h>

struct kw_export {
    const char *name;
    void (*function)(void);
};

#define KW_EXPORT(name, function)                                                                  \
    {                                                                                              \
        name, (void (*)(void))(function)                                                           \
    }
/* Our function's name is libc's with "own_" before it. */
#define KW_OWN(name) KW_EXPORT(#name, own_##name)

/* A protected library's C library, in libc/. */
extern const struct kw_export kw_memory_exports[], kw_string_exports[], kw_thread_exports[],
    kw_system_exports[];

/* What a protected library's import is bound to, or 0. */
uintptr_t kw_find_import(const char *name);

#endif
