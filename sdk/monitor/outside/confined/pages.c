/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/pages.h"

#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/libc.h"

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
