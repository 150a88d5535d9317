/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/lifetime.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/inside/lifetime.h"
#include "sdk/monitor/outside/confined/runtime.h"

void kw_library_init(const struct kw_library *library, int count, char **arguments,
                     char **environment)
{
    kw_monitor(object_relocated, .base = library->object->image.base);
    library->construct(library, count, arguments, environment);
}

void kw_library_fini(const struct kw_library *library)
{
    library->destruct(library);
}

KW_PLAIN bool kw_program_is_exiting;

/* For each domain, the facades that ld.so has yet to finish. */
static KW_PLAIN size_t unfinished[KW_MAX_DOMAINS];

/* The library's own constructors have run. From here on the program's libc is ready too. */
void kw_facade_init(const struct kw_library *library)
{
    unfinished[library->domain->number]++;
    kw_runtimes_follow();
}

/* At a dlclose, the runtime unloads the library when the facade is unmapped. */
void kw_facade_fini(const struct kw_library *library)
{
    const struct kw_domain *domain = library->domain;
    /* With no profile nothing has used it, and a sandboxed child may not start the fence. */
    if (!--unfinished[domain->number] && kw_program_is_exiting && kw_profile_of(domain))
        kw_runtime_run(domain, (uintptr_t)kw_runtimes[domain->number].exports.finish, 0, 0);
}
