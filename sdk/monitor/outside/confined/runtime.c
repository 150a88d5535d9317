/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/runtime.h"

#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/outside/confined/calls.h"
#include "sdk/monitor/outside/confined/strands.h"
#include "sdk/monitor/report/report.h"

#include <locale.h>

KW_PLAIN struct kw_runtime kw_runtimes[KW_MAX_DOMAINS];
KW_PLAIN uint64_t kw_generation;

void kw_runtimes_follow(void)
{
    __atomic_add_fetch(&kw_generation, 1, __ATOMIC_RELEASE);
}

char *kw_setlocale(int category, const char *locale)
{
    char *result = kw_libc.setlocale(category, locale);
    if (locale && kw_generation)
        kw_runtimes_follow();
    return result;
}

void kw_runtime_catch_up(const struct kw_domain *domain)
{
    struct kw_runtime *runtime = &kw_runtimes[domain->number];
    uint64_t generation = kw_generation;
    *runtime->exports.environment = runtime->environment = *kw_libc.environment;
    if (runtime->followed == generation)
        return;
    struct kw_call call = {.registers = {(uintptr_t)kw_libc.setlocale(LC_ALL, NULL)}};
    for (size_t i = 0; i < KW_COUNT(kw_libc.streams); i++)
        call.registers[i + 1] = (uintptr_t)*kw_libc.streams[i];
    kw_confined_run(kw_own_strand(domain), &call, (uintptr_t)runtime->exports.follow);
    runtime->followed = generation;
}

uintptr_t kw_runtime_run(const struct kw_domain *domain, uintptr_t function, uintptr_t a,
                         uintptr_t b)
{
    const struct kw_domain *caller = kw_current_domain();
    if (!caller)
        return kw_confined_run(kw_own_strand(domain), &(struct kw_call){.registers = {a, b}},
                               function);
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
        kw_gate_fault(domain, "got a block from outside the heap");
    return size ? result.start : 0;
}

struct kw_range kw_runtime_pages(const struct kw_domain *domain, enum kw_area area, size_t size)
{
    long start =
        kw_monitor(runtime_map, .domain = domain->number, .size = size, .area = area,
                   .protection = PROT_READ | PROT_WRITE, .flags = MAP_PRIVATE | MAP_ANONYMOUS);
    return kw_failed(start) ? (struct kw_range){0}
                            : (struct kw_range){(uintptr_t)start, kw_page_up(size)};
}

void kw_runtime_free_pages(const struct kw_domain *domain, struct kw_range pages)
{
    if (pages.size)
        kw_monitor(runtime_unmap, .domain = domain->number, .address = pages.start,
                   .size = pages.size);
}

long kw_runtime_protect(const struct kw_domain *domain, struct kw_range pages, int protection)
{
    return kw_monitor(runtime_protect, domain->number, pages.start, pages.size, protection);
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
