/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The private loader maps a library for the monitor or a strict domain, unknown to ld.so and bound
 * to none of the program's code. It supports no IFUNC, and ignores DT_NEEDED. A library reaches its
 * own thread-local variables by __tls_get_addr, and its module number is its base.
 */
#ifndef KEYWALL_MONITOR_CORE_CODE_LOADER_H
#define KEYWALL_MONITOR_CORE_CODE_LOADER_H

#include "sdk/monitor/base/image.h"
#include "sdk/monitor/core/code/source.h"

/* The address for an imported name, or 0. */
typedef uintptr_t kw_resolver(const char *name, const Elf64_Sym *import, const void *context);

/* Maps the segments, none of them executable yet, and returns the base. Refuses on failure. */
uintptr_t kw_loader_map(const struct kw_source *source, const char *path);
/* Applies the relocations and closes RELRO. Refuses on failure, naming what is missing. */
void kw_loader_relocate(const struct kw_image *image, const char *path, kw_resolver *resolve,
                        const void *context);

#endif
