/* SPDX-License-Identifier: Apache-2.0 */
/* The ELF files whose code the monitor has made executable. */
#ifndef KEYWALL_MONITOR_LOOKUP_OBJECTS_H
#define KEYWALL_MONITOR_LOOKUP_OBJECTS_H

#include "sdk/abi/grant.h"
#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/image.h"

#define KW_MAX_OBJECTS 4096

struct kw_domain;
struct kw_library;

/* What a file's note says. All zero if it has none. */
struct kw_shadowed {
    uintptr_t link;
    size_t functions;
    uint32_t version;
};

struct kw_object {
    struct kw_image image; /* An empty span marks a free record. */
    struct kw_file_id id;
    struct kw_range trampolines;
    struct kw_range unwind_index; /* .eh_frame_hdr */
    struct kw_range initial_data; /* The part of the image's data that the file fills. */
    struct kw_library *library;   /* If it is in a domain. */
    /* See core/runtime/libraries.h. */
    const struct kw_domain *facade_for;
    const struct kw_library *behind;
    uintptr_t handle; /* The runtime's. */
    struct kw_shadowed shadowed;
    size_t tls_size;       /* With room to align it. */
    uintptr_t data_header; /* The program header of its data, if that lies with its symbols. */
    bool opened;
    bool lasting;
    char name[KW_NAME_SIZE];
};

extern struct kw_object kw_objects[KW_MAX_OBJECTS];
extern size_t kw_object_count;

#define kw_each_object(object)                                                                     \
    for (struct kw_object *object = kw_objects; (object) < kw_objects + kw_object_count; (object)++)

const struct kw_object *kw_object_at(uintptr_t address);
struct kw_object *kw_object_with_base(uintptr_t base);

#endif
