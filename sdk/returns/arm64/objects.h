/* SPDX-License-Identifier: Apache-2.0 */
/* Patching the program and its libraries as they load. ld.so's lock orders these calls. */
#ifndef KEYWALL_RETURNS_OBJECTS_H
#define KEYWALL_RETURNS_OBJECTS_H

#include <link.h>
#include <stdbool.h>

struct kw_loaded {
    const struct link_map *map; /* NULL in a record that is free. */
    uintptr_t code_start;
    uintptr_t code_end;
    void *stubs;
    size_t stubs_size;
    size_t covered;
    struct kw_loaded *next;
};

void kw_objects_start_up(void);

/* Refuses to go on if the file can't be patched. "loader" is any address in ld.so's code. */
void kw_object_open(const struct link_map *map, bool is_program, uintptr_t loader);
void kw_object_close(const struct link_map *map);

/* These three are safe in any thread, and in a signal handler. */
const struct kw_loaded *kw_loaded_at(uintptr_t code);
const char *kw_name_of(const struct link_map *map);
size_t kw_covered_functions(void);

#endif
