/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/piles.h"

#include "sdk/monitor/outside/confined/pages.h"
#include "sdk/monitor/report/report.h"

/* Each chunk is twice as large as the one before, and is mapped when it is first needed. */
#define FIRST_CHUNK (128UL << 10)
#define ALIGNMENT 32

static struct kw_range map(const struct kw_domain *domain, enum kw_side side, size_t size)
{
    struct kw_range pages = {0, size};
    if (side == KW_LIBRARYS)
        pages = kw_runtime_pages(domain, KW_AREA_SPARE, size);
    else
        pages.start = (uintptr_t)kw_map_anonymous(size, PROT_READ | PROT_WRITE);
    if (!pages.size || kw_failed((long)pages.start))
        kw_crash("no memory for a call into domain \"%s\"", domain->rule->name);
    return pages;
}

struct kw_piles *kw_piles_of(struct kw_strand *strand)
{
    if (!strand->piles)
        strand->piles = (void *)map(strand->domain, KW_PROGRAMS, sizeof(*strand->piles)).start;
    return strand->piles;
}

void kw_piles_free(struct kw_strand *strand, bool on_both_sides)
{
    struct kw_piles *piles = strand->piles;
    if (!piles)
        return;
    for (size_t i = 0; i < KW_PILE_CHUNKS; i++) {
        kw_unmap(piles->chunks[KW_PROGRAMS][i]);
        kw_runtime_free_pages(strand->domain, piles->chunks[KW_LIBRARYS][i]);
    }
    for (size_t i = 0; on_both_sides && i < KW_MAX_TRAYS; i++)
        kw_runtime_free_pages(strand->domain, piles->trays[i].pages);
    strand->piles = NULL;
    kw_unmap((struct kw_range){(uintptr_t)piles, sizeof(*piles)});
}

void *kw_pile_take(struct kw_strand *strand, enum kw_side side, size_t size)
{
    struct kw_pile_top top = strand->piles->tops[side];
    size = (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
    while (top.chunk < KW_PILE_CHUNKS && size > (FIRST_CHUNK << top.chunk) - top.used)
        top = (struct kw_pile_top){top.chunk + 1, 0};
    if (top.chunk == KW_PILE_CHUNKS)
        kw_crash("no memory for a call into domain \"%s\"", strand->domain->rule->name);
    struct kw_range *chunk = &strand->piles->chunks[side][top.chunk];
    if (!chunk->size)
        *chunk = map(strand->domain, side, FIRST_CHUNK << top.chunk);
    strand->piles->tops[side] = (struct kw_pile_top){top.chunk, top.used + size};
    return (void *)(chunk->start + top.used);
}
