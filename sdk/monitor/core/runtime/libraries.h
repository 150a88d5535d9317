/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A confined library is mapped twice. The runtime's ld.so loads the one that runs. The program's
 * loads a facade, which is never relocated or run, and whose symbols lead to the other.
 */
#ifndef KEYWALL_MONITOR_CORE_RUNTIME_LIBRARIES_H
#define KEYWALL_MONITOR_CORE_RUNTIME_LIBRARIES_H

#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/lookup/runtimes.h"

/* The runtime has mapped a part of a file as readable, and wants to run it. */
long kw_runtime_install(const struct kw_domain *domain, struct kw_range pages, long file,
                        uint64_t offset);

/* Its ld.so is about to make the pages from there on read-only. Constructors are next. */
void kw_runtime_relocated(uintptr_t relro);

/* These pages are about to go. */
void kw_runtime_unmapped(const struct kw_domain *domain, struct kw_range pages);

#endif
