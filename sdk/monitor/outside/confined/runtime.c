/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/runtime.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/outside/confined/entering.h"
#include "sdk/monitor/outside/confined/recovery.h"
#include "sdk/monitor/outside/confined/strands.h"
#include "sdk/monitor/report/report.h"

#include <locale.h>

static uintptr_t run(const struct kw_domain *domain, struct kw_call *call, uintptr_t function)
{
    if (!kw_instance_await(domain))
        return 0;
    uintptr_t result = kw_confined_run(kw_own_strand(domain), call, function);
    kw_instance_release(domain);
    return result;
}

uintptr_t kw_runtime_tell(const struct kw_domain *domain, uintptr_t function, const char *text,
                          struct kw_call *call)
{
    call->registers[0] = (uintptr_t)text;
    if (!kw_is_blind(domain))
        return run(domain, call, function);
    if (!kw_instance_await(domain))
        return 0;
    struct kw_range copy = kw_runtime_pages(domain, KW_AREA_TRAYS, strlen(text) + 1);
    if (!copy.size)
        kw_crash("no memory for a call into domain \"%s\"", domain->rule->name);
    call->registers[0] = (uintptr_t)memcpy((void *)copy.start, text, strlen(text));
    uintptr_t result = kw_confined_run(kw_own_strand(domain), call, function);
    kw_runtime_free_pages(domain, copy);
    kw_instance_release(domain);
    return result;
}

void kw_runtime_catch_up(const struct kw_domain *domain)
{
    struct kw_runtime *runtime = &kw_runtimes[domain->number];
    uint64_t generation = kw_generation;
    runtime->environment = *kw_libc.environment;
    if (!kw_is_blind(domain))
        *runtime->exports.environment = runtime->environment;
    if (runtime->followed == generation)
        return;
    struct kw_call call = {0};
    for (size_t i = 0; i < KW_COUNT(kw_libc.streams); i++)
        call.registers[i + 1] = (uintptr_t)*kw_libc.streams[i];
    kw_runtime_tell(domain, (uintptr_t)runtime->exports.follow, kw_libc.setlocale(LC_ALL, NULL),
                    &call);
    runtime->followed = generation;
}

uintptr_t kw_runtime_run(const struct kw_domain *domain, uintptr_t function, uintptr_t a,
                         uintptr_t b)
{
    const struct kw_domain *caller = kw_current_domain();
    if (!caller)
        return run(domain, &(struct kw_call){.registers = {a, b}}, function);
    struct kw_call call = {.registers = {(uintptr_t)domain, function, a, b}};
    call.stack = call.registers;
    kw_call_forward(&call, caller->callout, (uintptr_t)kw_runtime_run);
    return call.results[0];
}

uintptr_t kw_runtime_resize(const struct kw_domain *domain, uintptr_t block, size_t size)
{
    const struct kw_runtime_exports *exports = &kw_runtimes[domain->number].exports;
    uintptr_t function = size ? (uintptr_t)exports->realloc : (uintptr_t)exports->free;
    struct kw_range result = {kw_runtime_run(domain, function, block, size), size};
    /* The allocator is the library's to corrupt. */
    if (size && result.start && kw_area_of(domain, result) != KW_AREA_HEAP)
        kw_stop_for(domain, "got a block from outside the heap");
    return size ? result.start : 0;
}

uintptr_t kw_runtime_function(const struct kw_domain *domain, const char *name)
{
    kw_each_library (library) {
        uintptr_t function =
            library->domain == domain ? kw_image_find(&library->object->image, name) : 0;
        if (function)
            return function;
    }
    kw_crash("the profile of %s needs %s, which the library lacks",
             kw_protected_library_name(domain), name);
}
