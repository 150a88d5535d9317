/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/lifetime.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/inside/lifetime.h"
#include "sdk/monitor/outside/confine.h"

void kw_library_init(const struct kw_library *library, int count, char **arguments,
                     char **environment)
{
    kw_monitor(object_relocated, .base = library->object->image.base);
    if (kw_is_confined(library->domain))
        kw_confined_run(library->domain, (uintptr_t)kw_construct, (uintptr_t)library,
                        (uintptr_t)count, (uintptr_t)arguments, (uintptr_t)environment);
    else
        library->construct(library, count, arguments, environment);
}

void kw_library_fini(const struct kw_library *library)
{
    /* Nothing can have used it, and a sandboxed child that exits may not start the fence. */
    if (kw_is_confined(library->domain) && !kw_profile_of(library->domain))
        return;
    if (kw_is_confined(library->domain))
        kw_confined_run(library->domain, (uintptr_t)kw_destruct, (uintptr_t)library, 0, 0, 0);
    else
        library->destruct(library);
}
