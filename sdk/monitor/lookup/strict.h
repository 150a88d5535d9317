/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Strict domains: those of kind sdk and tls-keys, whose code was written for a gate.
 *
 * Each is set up before any of the program's code runs. A grant lists a domain's libraries by
 * path: the one with the entry points, then any that it depends on. With none, the entry points
 * are in the program. An import is looked for in the domain's libraries, in that order, and then
 * among the monitor's functions (core/domains/exports.c). The first library must find them all.
 * The others were not written for a domain, so for them only a call of an absent one is an error.
 *
 * Code that runs inside trusts neither TLS nor its caller's stack: what libc would keep for each
 * thread is kept for each stack slot, and holds for the length of one call.
 */
#ifndef KEYWALL_MONITOR_LOOKUP_STRICT_H
#define KEYWALL_MONITOR_LOOKUP_STRICT_H

#include "sdk/abi/grant.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/layout.h"

#define KW_MAX_PRIVATE_LIBRARIES 4

/* The entries that come before the declared ones. */
enum { KW_ENTRY_HOLD, KW_ENTRY_RELEASE, KW_FIRST_ENTRY };

struct kw_private_library {
    struct kw_image image;
    struct kw_range trampolines;
    const char *path;
    Elf64_Phdr tls;
    struct kw_range initial; /* A copy, in the domain's heap, of how its data starts. */
};

/* Written only at start. */
struct kw_strict {
    struct kw_private_library libraries[KW_MAX_PRIVATE_LIBRARIES];
    size_t library_count;
    /* The program headers and base of the object that declares the entry points. */
    struct kw_range headers;
    uintptr_t base;
    struct kw_range shared;
};

extern struct kw_strict kw_stricts[KW_MAX_DOMAINS];

struct kw_absent_import {
    const struct kw_private_library *library;
    uint32_t name; /* In its string table. */
};

/* Of all domains, in the order of their stubs in gates/absent.S. Written only at start. */
extern struct kw_absent_import kw_absent_imports[KW_MAX_ABSENT];

#define kw_each_private_library(domain, library)                                                   \
    for (struct kw_private_library *library = kw_stricts[(domain)->number].libraries;              \
         (library) <                                                                               \
         kw_stricts[(domain)->number].libraries + kw_stricts[(domain)->number].library_count;      \
         (library)++)

#endif
