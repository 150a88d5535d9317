/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/inspect/plan.h"

#include "sdk/inspect/bytes.h"
#include "sdk/inspect/planner.h"

enum { MAX_SITES = 16384, ALIGNMENT = 16 };

/* The planner may search the file this many times over, and a small file rather more. */
#define EFFORT_PER_BYTE 64
#define BASE_EFFORT (UINT64_C(64) << 20)

#define TOO_MANY_SITES "more than 16384 sequences in executable segments"
#define NO_MEMORY "the planner ran out of scratch memory"

static void *allocate(struct kw_planner *planner, size_t size)
{
    uint8_t *start = planner->free;

    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > (size_t)(planner->limit - start))
        return NULL;
    planner->free += size;
    planner->body.marks = NULL; /* It had borrowed this memory. */
    return start;
}

/* Until the search ends, the sites grow into the free memory. */
static const char *add_site(struct kw_planner *planner, const struct kw_code_range *range,
                            uint64_t at, struct kw_site site)
{
    size_t index = planner->site_count;

    if (site.kind == KW_SITE_SYSCALL && index >= MAX_SITES)
        return TOO_MANY_SITES;
    if ((index + 1) * sizeof site > (size_t)(planner->limit - planner->free))
        return index >= MAX_SITES ? "too many sequences to list" : NO_MEMORY;
    site.address = range->address + at;
    site.offset = range->offset + at;
    for (; index && planner->sites[index - 1].address > site.address; index--)
        planner->sites[index] = planner->sites[index - 1];
    planner->sites[index] = site;
    planner->site_count++;
    return NULL;
}

static const char *find_sequences(struct kw_planner *planner, const struct kw_code_range *range)
{
    const struct kw_elf *elf = planner->elf;
    const uint8_t *code = elf->image + range->offset;
    const char *error = NULL;
    struct kw_hit hit;

    if (range != elf->code) {
        const struct kw_code_range *before = range - 1;
        if (before->address + before->size == range->address &&
            kw_scan_seam(elf->image + before->offset, before->size, code, range->size))
            return "a sequence crosses from one executable segment into the next";
    }
    for (size_t at = 0; !error && kw_scan(planner->options.scanner, code, range->size, at, &hit);
         at = hit.offset + 1)
        error = add_site(planner, range, hit.offset, (struct kw_site){.sequence = hit.sequence});
    return error;
}

static const char *find_syscalls(struct kw_planner *planner, const struct kw_code_range *range)
{
    const char *error = NULL;

    for (uint64_t at = 0; !error && (at = kw_next_syscall(planner, range, at)) < range->size; at++)
        error = add_site(planner, range, at, (struct kw_site){.kind = KW_SITE_SYSCALL});
    return error;
}

/* Leaves plan->planner NULL if there is nothing to do. */
static const char *find_sites(struct kw_plan *plan, const struct kw_elf *elf,
                              const struct kw_plan_options *options, uint8_t *scratch,
                              size_t scratch_size)
{
    size_t skip = kw_min(-(uintptr_t)scratch % ALIGNMENT, scratch_size);
    struct kw_planner planner = {.elf = elf,
                                 .options = *options,
                                 .free = scratch + skip,
                                 .limit = scratch + scratch_size,
                                 .effort = BASE_EFFORT + EFFORT_PER_BYTE * elf->size};
    const char *error = NULL;

    *plan = (struct kw_plan){0};
    planner.sites = (void *)planner.free;
    for (size_t i = 0; !error && i < elf->code_count; i++) {
        if (options->inspect)
            error = find_sequences(&planner, &elf->code[i]);
        if (!error && options->syscall_count)
            error = find_syscalls(&planner, &elf->code[i]);
    }
    if (error || !planner.site_count)
        return error;
    if (!kw_decoder_init(&planner.decoder, options->zydis))
        return "the instruction decoder is not available";
    if (!allocate(&planner, planner.site_count * sizeof *planner.sites))
        return NO_MEMORY;
    plan->planner = allocate(&planner, sizeof planner);
    if (!plan->planner)
        return NO_MEMORY;
    *plan->planner = planner;
    return NULL;
}

static void publish_sites(struct kw_plan *plan)
{
    plan->sites = plan->planner->sites;
    plan->site_count = plan->planner->site_count;
    plan->refusal_count = 0;
    for (size_t i = 0; i < plan->site_count; i++)
        plan->refusal_count += plan->sites[i].refusal != NULL;
}

const char *kw_plan_survey(struct kw_plan *plan, const struct kw_elf *elf,
                           const struct kw_plan_options *options, void *scratch,
                           size_t scratch_size)
{
    struct kw_plan_options only_sequences = {
        .zydis = options->zydis, .scanner = options->scanner, .inspect = true};
    const char *error = find_sites(plan, elf, &only_sequences, scratch, scratch_size);
    struct kw_planner *planner = plan->planner;

    if (error || !planner)
        return error;
    for (size_t i = 0; i < planner->site_count; i++)
        kw_classify(planner, &planner->sites[i]);
    planner->finished = true;
    publish_sites(plan);
    return NULL;
}

const char *kw_plan_prepare(struct kw_plan *plan, const struct kw_elf *elf,
                            const struct kw_plan_options *options, void *scratch,
                            size_t scratch_size)
{
    const char *error = find_sites(plan, elf, options, scratch, scratch_size);
    struct kw_planner *planner = plan->planner;

    if (error || !planner)
        return error;
    size_t candidates = planner->site_count;
    planner->moves = allocate(planner, candidates * sizeof *planner->moves);
    planner->data_pages = allocate(planner, candidates * sizeof *planner->data_pages);
    planner->patches = allocate(planner, 2 * candidates * sizeof *planner->patches);
    if (candidates > MAX_SITES || !planner->moves || !planner->data_pages || !planner->patches) {
        plan->planner = NULL;
        return candidates > MAX_SITES ? TOO_MANY_SITES : NO_MEMORY;
    }

    planner->site_count = 0;
    for (size_t i = 0; i < candidates; i++) {
        struct kw_site *site = &planner->sites[planner->site_count];
        *site = planner->sites[i];
        if (site->kind != KW_SITE_SYSCALL) {
            kw_classify(planner, site);
            site->refusal = kw_choose_remedy(planner, site);
        } else if (!kw_divert_syscall(planner, site)) {
            continue;
        }
        planner->site_count++;
    }
    publish_sites(plan);
    plan->data_pages = planner->data_pages;
    plan->data_page_count = planner->data_page_count;
    plan->trampoline_bound = kw_trampoline_bound(planner);
    return NULL;
}

/*
 * The scan found every sequence in the original, so any in the result is either at a site or
 * overlaps a patch. This check trusts nothing else about the steps before it.
 */
static bool result_is_clean(const struct kw_plan *plan)
{
    struct kw_hit hit;

    for (size_t i = 0; i < plan->site_count; i++)
        if (kw_sequence_remains(plan->planner, plan->sites[i].address, 1))
            return false;
    for (size_t i = 0; i < plan->patch_count; i++)
        if (kw_sequence_remains(plan->planner, plan->patches[i].address, plan->patches[i].size))
            return false;
    return !kw_scan(plan->planner->options.scanner, plan->trampolines, plan->trampoline_size, 0,
                    &hit);
}

static bool in_reach(const struct kw_elf *elf, uint64_t address, size_t size)
{
    return kw_fits_signed32(address + size - elf->start) && kw_fits_signed32(elf->end - address);
}

const char *kw_plan_finish(struct kw_plan *plan, uint64_t trampoline_address,
                           uint64_t table_address)
{
    struct kw_planner *planner = plan->planner;

    if (!planner)
        return NULL;
    if (planner->finished)
        return "the plan is finished already";
    planner->finished = true;
    if (plan->trampoline_bound) {
        if (!in_reach(planner->elf, trampoline_address, plan->trampoline_bound))
            return "the trampolines would be more than 2 GiB from part of the file";
        uint8_t *bytes = allocate(planner, plan->trampoline_bound);
        if (!bytes)
            return NO_MEMORY;
        plan->trampolines = bytes;
        plan->trampoline_size = kw_write_trampolines(planner, bytes, plan->trampoline_bound,
                                                     trampoline_address, table_address);
    }
    plan->patches = planner->patches;
    plan->patch_count = planner->patch_count;
    publish_sites(plan);
    if (planner->options.inspect && !plan->refusal_count && !result_is_clean(plan))
        return "a sequence remains after rewriting";
    return NULL;
}

const char *kw_site_kind_name(enum kw_site_kind kind)
{
    switch (kind) {
    case KW_SITE_REAL:
        return "real";
    case KW_SITE_INSIDE:
        return "inside";
    case KW_SITE_SPANNING:
        return "spanning";
    case KW_SITE_DATA:
        return "data";
    case KW_SITE_SYSCALL:
        return "syscall";
    case KW_SITE_UNKNOWN:
        break;
    }
    return "unknown";
}
