/* SPDX-License-Identifier: Apache-2.0 */
/* The ELF files whose code the monitor has made executable. */
#ifndef KEYWALL_MONITOR_OBJECTS_H
#define KEYWALL_MONITOR_OBJECTS_H

#include "sdk/monitor/code/image.h"
#include "sdk/monitor/code/install.h"
#include "sdk/monitor/returns/shadow.h"

struct kw_library;

struct kw_object {
    struct kw_image image; /* An empty span marks a free record. */
    struct kw_file_id id;
    struct kw_range trampolines;
    struct kw_library *library; /* If it is in a domain. */
    struct kw_shadowed shadowed;
    bool opened;
    char name[KW_NAME_SIZE];
};

/* These work with any rights. */
const struct kw_object *kw_object_at(uintptr_t address);
struct kw_object *kw_object_with_base(uintptr_t base);

/* Installs the file's code, and records it. */
long kw_object_install(const struct kw_source *source, struct kw_placement *placement);

/* Operations: ld.so has mapped an object and bound none of it, or is about to unmap it. */
long kw_object_opened(uintptr_t base, const char *path, bool main_namespace);
long kw_object_closed(uintptr_t base);

/* Installs what the kernel mapped: the program, ld.so and the vdso. */
void kw_objects_start_up(void);

#endif
