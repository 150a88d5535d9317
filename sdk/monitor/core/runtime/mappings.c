/* SPDX-License-Identifier: Apache-2.0 */
/* A private runtime's mmap, munmap and mprotect, which also show its libraries come and go. */
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/core/runtime/libraries.h"
#include "sdk/monitor/core/runtime/snapshot.h"
#include "sdk/monitor/core/runtime/space.h"

static long release(const struct kw_domain *domain, struct kw_range pages)
{
    if (kw_area_of(domain, pages) == KW_AREA_FILES && pages.start % KW_PAGE == 0)
        kw_runtime_unmapped(domain, pages);
    return kw_space_release(domain, pages);
}

long kw_serve_runtime_map(const struct kw_runtime_map_request *request)
{
    const struct kw_domain *domain = &kw_fixed.domains[request->domain];
    long start = kw_space_map(domain, request);
    if (kw_failed(start) || !(request->protection & PROT_EXEC))
        return start;
    struct kw_range pages = {(uintptr_t)start, kw_page_up(request->size)};
    long result = kw_runtime_install(domain, pages, request->file, request->first_page * KW_PAGE);
    if (kw_failed(result) && !(request->flags & MAP_FIXED))
        release(domain, pages);
    return kw_failed(result) ? result : start;
}

long kw_serve_runtime_unmap(const struct kw_runtime_unmap_request *request)
{
    const struct kw_domain *domain = &kw_fixed.domains[request->domain];
    struct kw_range pages = {request->address, kw_page_up(request->size)};
    if (kw_area_of(domain, pages) == KW_AREAS)
        return -EINVAL;
    return kw_space_may_change(domain, pages, PROT_READ) ? release(domain, pages) : -EPERM;
}

long kw_serve_runtime_restore(const struct kw_runtime_restore_request *request)
{
    const struct kw_domain *domain = &kw_fixed.domains[request->domain];
    long result = kw_has_snapshot(domain) ? 0 : -EINVAL;
    for (struct kw_range pages; !result && (pages = kw_space_unfrozen(domain)).size;)
        result = release(domain, pages);
    return result ? result : kw_snapshot_restore(domain);
}

long kw_serve_runtime_protect(const struct kw_runtime_protect_request *request)
{
    struct kw_range pages = {request->address, kw_page_up(request->size)};
    const struct kw_domain *domain = &kw_fixed.domains[request->domain];
    enum kw_area area = kw_area_of(domain, pages);
    if (area == KW_AREAS || (request->protection & ~(PROT_READ | PROT_WRITE)))
        return -EINVAL;
    if (!kw_space_is_used(domain, pages))
        return -ENOMEM;
    if (!kw_space_may_change(domain, pages, (int)request->protection))
        return -EPERM;
    if (area == KW_AREA_FILES && request->protection == PROT_READ)
        kw_runtime_relocated(pages.start);
    return kw_mprotect(pages, (int)request->protection);
}
