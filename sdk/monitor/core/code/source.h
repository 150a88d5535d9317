/* SPDX-License-Identifier: Apache-2.0 */
/* An ELF file, open for inspection. */
#ifndef KEYWALL_MONITOR_CORE_CODE_SOURCE_H
#define KEYWALL_MONITOR_CORE_CODE_SOURCE_H

#include "sdk/inspect/elf.h"
#include "sdk/monitor/base/environment.h"

struct kw_source {
    long file; /* What to map: the caller's descriptor, or a frozen copy. */
    long original;
    struct kw_file_id id;
    struct kw_range view;
    struct kw_elf elf;
    const char *problem; /* Why it isn't an ELF file that we can use, after -ENOEXEC. */
};

/*
 * Root is trusted, so a file that only root can change is used as it is, and its pages stay shared
 * between processes. Any other could change after inspection, and is copied first.
 */
long kw_source_open(struct kw_source *source, long file);
/* The same, to map that part of the file executable. -ENOEXEC if it is not one of its segments. */
long kw_source_open_code(struct kw_source *source, long file, struct kw_range part,
                         const struct kw_code_range **code);
/* Leaves the caller's descriptor open. */
void kw_source_close(struct kw_source *source);

/* For messages. */
void kw_source_path(const struct kw_source *source, char *path, size_t size);

#endif
