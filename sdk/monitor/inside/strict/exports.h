/* SPDX-License-Identifier: Apache-2.0 */
/* The functions that the monitor offers by name. Each table ends with a NULL name. */
#ifndef KEYWALL_MONITOR_INSIDE_STRICT_EXPORTS_H
#define KEYWALL_MONITOR_INSIDE_STRICT_EXPORTS_H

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

/* A protected library's C library. */
extern const struct kw_export kw_memory_exports[], kw_string_exports[], kw_thread_exports[],
    kw_system_exports[], kw_mapping_exports[], kw_conversion_exports[];

#endif
