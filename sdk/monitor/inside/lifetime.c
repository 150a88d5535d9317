/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/lifetime.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/report/tally.h"

typedef void constructor(int, char **, char **);
typedef void destructor(void);

static void resolve_ifuncs(const struct kw_library *library)
{
    const struct kw_domain *domain = library->domain;
    for (size_t entry = 0; entry < domain->control->entries_made; entry++) {
        uintptr_t resolver = domain->entries[entry] ^ KW_UNRESOLVED;
        if (kw_contains(library->object->image.span, resolver))
            domain->entries[entry] = ((uintptr_t(*)(void))resolver)();
    }
}

void kw_construct(const struct kw_library *library, int count, char **arguments, char **environment)
{
    const struct kw_image *image = &library->object->image;
    kw_tally_discount(library->domain);
    resolve_ifuncs(library);
    if (image->init)
        ((constructor *)image->init)(count, arguments, environment);
    kw_each (constructor *, function, image->init_array)
        (*function)(count, arguments, environment);
}

void kw_destruct(const struct kw_library *library)
{
    const struct kw_image *image = &library->object->image;
    kw_tally_discount(library->domain);
    destructor **functions = (destructor **)image->fini_array.start;
    for (size_t i = image->fini_array.size / sizeof(*functions); i > 0; i--)
        functions[i - 1]();
    if (image->fini)
        ((destructor *)image->fini)();
}
