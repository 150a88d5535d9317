/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/domains/lifetime.h"

#include "sdk/monitor/domains/confine.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/tally.h"
#include "sdk/monitor/operations.h"

typedef void constructor(int, char **, char **);
typedef void destructor(void);

void kw_library_init(const struct kw_library *library, int count, char **arguments,
                     char **environment)
{
    kw_monitor(KW_OBJECT_RELOCATED, library->object->image.base);
    if (kw_is_confined(library->domain))
        kw_confined_run(library->domain, (uintptr_t)kw_construct, (uintptr_t)library,
                        (uintptr_t)count, (uintptr_t)arguments, (uintptr_t)environment);
    else
        library->construct(library, count, arguments, environment);
}

void kw_library_fini(const struct kw_library *library)
{
    /* Nothing can have used it, and a sandboxed child that exits may not start the filter. */
    if (kw_is_confined(library->domain) && !kw_profile_of(library->domain))
        return;
    if (kw_is_confined(library->domain))
        kw_confined_run(library->domain, (uintptr_t)kw_destruct, (uintptr_t)library, 0, 0, 0);
    else
        library->destruct(library);
}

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
