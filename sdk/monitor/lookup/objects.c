/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/objects.h"

struct kw_object kw_objects[KW_MAX_OBJECTS];
size_t kw_object_count;

const struct kw_object *kw_object_at(uintptr_t address)
{
    kw_each_object (object) {
        if (kw_contains(object->image.span, address))
            return object;
    }
    return NULL;
}

struct kw_object *kw_object_with_base(uintptr_t base)
{
    kw_each_object (object) {
        if (object->image.span.size && object->image.base == base)
            return object;
    }
    return NULL;
}
