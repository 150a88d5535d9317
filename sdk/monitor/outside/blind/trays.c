/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/blind/trays.h"

#include "sdk/monitor/outside/confined/pages.h"
#include "sdk/monitor/outside/confined/piles.h"

#define SMALLEST (16UL << 10)
#define LARGEST_KEPT (64UL << 20)
#define LARGEST (KW_AREA_SIZE / 4)

static struct kw_tray *next_tray(const struct kw_spot *spot, const struct kw_rule *rule,
                                 size_t size)
{
    const struct kw_domain *domain = spot->values.domain;
    struct kw_piles *piles = spot->passage->crossing.strand->piles;
    if (piles->trays_used == KW_MAX_TRAYS || size > LARGEST)
        kw_refuse_at(spot, rule, "was lent over 8 GiB, or over 64 buffers at once");
    struct kw_tray *tray = &piles->trays[piles->trays_used++];
    if (size + KW_PAGE <= tray->pages.size)
        return tray;
    kw_runtime_free_pages(domain, tray->pages);
    size_t room = SMALLEST;
    while (room < size)
        room *= 2;
    tray->pages =
        kw_runtime_pages(domain, KW_AREA_TRAYS, kw_min(room, kw_max(size, LARGEST_KEPT)) + KW_PAGE);
    if (!tray->pages.size ||
        kw_runtime_protect(domain, (struct kw_range){kw_end(tray->pages) - KW_PAGE, KW_PAGE},
                           PROT_NONE))
        kw_refuse_at(spot, rule, "has no room for a copy");
    return tray;
}

uintptr_t kw_tray(const struct kw_spot *spot, const struct kw_rule *rule, size_t size)
{
    return kw_end(next_tray(spot, rule, size)->pages) - KW_PAGE - size;
}

uintptr_t kw_tray_owed(const struct kw_spot *spot, const struct kw_rule *rule,
                       struct kw_range bytes)
{
    struct kw_tray *tray = next_tray(spot, rule, bytes.size);
    tray->owed = bytes;
    if (kw_runtime_protect(spot->values.domain, tray->pages, PROT_NONE))
        kw_refuse_at(spot, rule, "has no room for a copy");
    return kw_end(tray->pages) - KW_PAGE - bytes.size;
}

void kw_trays_return(const struct kw_passage *passage)
{
    const struct kw_domain *domain = passage->crossing.domain;
    struct kw_piles *piles = passage->crossing.strand->piles;
    while (piles->trays_used > passage->first_tray) {
        struct kw_tray *tray = &piles->trays[--piles->trays_used];
        struct kw_range open = {tray->pages.start, tray->pages.size - KW_PAGE};
        if (tray->pages.size > LARGEST_KEPT + KW_PAGE ||
            (tray->owed.size && kw_runtime_protect(domain, open, PROT_READ | PROT_WRITE))) {
            kw_runtime_free_pages(domain, tray->pages);
            tray->pages.size = 0;
        }
        tray->owed.size = 0;
    }
}
