/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/code/install.h"

#include "sdk/inspect/plan.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/code/decoder.h"
#include "sdk/monitor/core/runtime/space.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/gates/syscalls.h"
#include "sdk/monitor/memory/code.h"
#include "sdk/monitor/memory/workspace.h"
#include "sdk/monitor/memory/zone.h"
#include "sdk/monitor/outside/syscalls.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

#define INT3 0xcc
/* Well within a 32-bit displacement of any part of a file under 1 GiB. */
#define REACH (1UL << 30)
#define LOWEST_ADDRESS 0x10000UL
/* Enough for nearly every file. Where pages are sealed, scratch memory stays committed. */
#define FIRST_SCRATCH_SIZE (1UL << 20)
/* So few clean pages between patched ones are copied too: each mapping makes a fork dearer. */
#define BRIDGED_PAGES 6
#define RETRY (-ERESTART)

enum page_kind { CLEAN, PATCHED, DATA };

struct job {
    const struct kw_source *source;
    struct kw_placement *placement;
    const struct kw_diversions *diversions;
    struct kw_plan plan;
    /* The trampolines' pages, then each patched page in order. */
    struct kw_range staged;
    size_t staged_size;
    /* The part of that which is in a frozen copy at the moment, by offset. Usually it is all. */
    struct kw_range frozen;
    long frozen_file;
    bool may_retry; /* With more scratch memory, so a refusal is not reported. */
};

static long refuse(const struct job *job, const struct kw_site *site, const char *reason)
{
    char path[KW_PAGE / 4];
    char detail[KW_TEXT_SIZE];
    if (job->may_retry)
        return RETRY;
    kw_source_path(job->source, path, sizeof(path));
    struct kw_violation violation = {.cause = KW_CAUSE_KEY_SWITCH, .detail = detail};
    if (!site) {
        kw_copy_text(detail, sizeof(detail), path);
        return kw_deny(&violation, EACCES, "was refused %s: %s", path, reason);
    }
    kw_format(detail, sizeof(detail), "%s+0x%lx", kw_basename(path), site->offset);
    return kw_deny(&violation, EACCES, "was refused %s: %s at file offset 0x%lx: %s", path,
                   site->sequence ? kw_sequence_name(site->sequence) : "syscall", site->offset,
                   site->refusal);
}

static long check(const struct job *job, const char *problem)
{
    if (problem)
        return refuse(job, NULL, problem);
    for (size_t i = 0; job->plan.refusal_count && i < job->plan.site_count; i++) {
        if (job->plan.sites[i].refusal)
            return refuse(job, &job->plan.sites[i], NULL);
    }
    return 0;
}

static bool try_reserve(uintptr_t start, size_t size)
{
    long result = kw_map_at((struct kw_range){start, size}, PROT_NONE);
    if (!kw_failed(result) && (uintptr_t)result != start)
        kw_unmap((struct kw_range){(uintptr_t)result, size});
    return (uintptr_t)result == start;
}

/* Below if possible: above a program lies its heap, and above ld.so the stack. */
static long reserve_near(struct kw_range span, size_t size)
{
    long anywhere = kw_map_anonymous(size, PROT_NONE);
    if (kw_failed(anywhere) || (uintptr_t)anywhere + REACH - span.start < 2 * REACH - span.size)
        return anywhere;
    kw_unmap((struct kw_range){(uintptr_t)anywhere, size});
    for (size_t gap = size; gap < REACH && gap + LOWEST_ADDRESS <= span.start;
         gap += kw_page_up(gap / 4)) {
        if (try_reserve(span.start - gap, size))
            return (long)(span.start - gap);
    }
    for (size_t gap = REACH / 2; gap >= KW_PAGE; gap = kw_page_down(gap - gap / 4 - 1)) {
        if (try_reserve(kw_end(span) + gap, size))
            return (long)(kw_end(span) + gap);
    }
    return -ENOMEM;
}

long kw_reserve_near(struct kw_range span, size_t size)
{
    const struct kw_domain *runtime = kw_runtime_at(span.start);
    if (runtime)
        return kw_space_reserve_after(runtime, span, size);
    return kw_outside_zone(reserve_near(span, size), size);
}

/* The last page is the table, and the rest is code. */
static long place_trampolines(struct job *job)
{
    const struct kw_elf *elf = &job->source->elf;
    uintptr_t base = job->placement->base;
    size_t size = kw_page_up(job->plan.trampoline_bound) + KW_PAGE;
    long result = kw_reserve_near(kw_between(base + elf->start, base + elf->end), size);
    if (kw_failed(result))
        return result;
    struct kw_range pages = job->placement->trampolines =
        (struct kw_range){(uintptr_t)result, size};
    return check(job,
                 kw_plan_finish(&job->plan, pages.start - base, kw_end(pages) - KW_PAGE - base));
}

/* The first that ends after the address, or the end of the list. */
static const struct kw_patch *patch_from(const struct kw_plan *plan, uint64_t address)
{
    const struct kw_patch *first = plan->patches;
    for (size_t count = plan->patch_count; count;) {
        const struct kw_patch *middle = first + count / 2;
        bool is_before = middle->address + middle->size <= address;
        first = is_before ? middle + 1 : first;
        count = is_before ? count - count / 2 - 1 : count / 2;
    }
    return first;
}

static enum page_kind kind_of(const struct kw_plan *plan, uint64_t page)
{
    for (size_t i = 0; i < plan->data_page_count; i++) {
        if (plan->data_pages[i] == page)
            return DATA;
    }
    const struct kw_patch *next = patch_from(plan, page);
    if (next == plan->patches + plan->patch_count)
        return CLEAN;
    if (next->address < page + KW_PAGE)
        return PATCHED;
    if (next == plan->patches)
        return CLEAN;
    uint64_t gap = kw_page_down(next->address) - kw_page_up(next[-1].address + next[-1].size);
    return gap <= BRIDGED_PAGES * KW_PAGE ? PATCHED : CLEAN;
}

static void stage_page(const struct job *job, const struct kw_code_range *code, uint64_t at,
                       uint8_t *out)
{
    const struct kw_plan *plan = &job->plan;
    struct kw_range page = {code->address + at, KW_PAGE};
    memcpy(out, job->source->elf.image + code->offset + at, kw_min(KW_PAGE, code->size - at));
    for (const struct kw_patch *patch = patch_from(plan, page.start);
         patch < plan->patches + plan->patch_count && patch->address < kw_end(page); patch++) {
        for (size_t i = 0; i < patch->size; i++) {
            if (kw_contains(page, patch->address + i))
                out[patch->address + i - page.start] = patch->bytes[i];
        }
    }
}

#define each_code(job, code)                                                                       \
    for (const struct kw_code_range *code = (job)->source->elf.code;                               \
         (code) < (job)->source->elf.code + (job)->source->elf.code_count; (code)++)               \
        if (!(job)->placement->only || (job)->placement->only == (code))

static long stage(struct job *job)
{
    struct kw_range trampolines = job->placement->trampolines;
    size_t most = trampolines.size + (2 + BRIDGED_PAGES) * job->plan.patch_count * KW_PAGE;
    long start = kw_scratch(most);
    if (kw_failed(start))
        return start;
    job->staged = (struct kw_range){(uintptr_t)start, most};
    uint8_t *out = (uint8_t *)start;
    if (trampolines.size) {
        size_t code_size = trampolines.size - KW_PAGE;
        memset(out, INT3, code_size);
        memcpy(out, job->plan.trampolines, job->plan.trampoline_size);
        *(struct kw_guard_table *)(out + code_size) = (struct kw_guard_table){
            .wrpkru = (uintptr_t)kw_guard_wrpkru,
            .xrstor = (uintptr_t)kw_guard_xrstor,
            .xrstor64 = (uintptr_t)kw_guard_xrstor64,
            .syscall = (uintptr_t)kw_syscall_entry,
            .cancellable = (uintptr_t)kw_cancellable_entry,
        };
        out += trampolines.size;
    }
    each_code (job, code) {
        for (uint64_t at = 0; at < code->size; at += KW_PAGE) {
            if (kind_of(&job->plan, code->address + at) == PATCHED) {
                stage_page(job, code, at, out);
                out += KW_PAGE;
            }
        }
    }
    job->staged_size = (size_t)(out - (uint8_t *)start);
    return 0;
}

static long map_readable(struct kw_range pages, long file, uint64_t offset)
{
    return kw_syscall(SYS_mmap, pages.start, pages.size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file,
                      offset);
}

/* Another thread could have written to the file before it was frozen, or swapped it since. */
static long confirm_frozen(const struct job *job)
{
    long view = kw_view_file(job->frozen_file, job->frozen.size);
    if (kw_failed(view))
        return view;
    const void *staged = (const void *)(job->staged.start + job->frozen.start);
    bool same = memcmp((const void *)view, staged, job->frozen.size) == 0;
    kw_unmap((struct kw_range){(uintptr_t)view, job->frozen.size});
    return same ? 0 : -EIO;
}

static long freeze_from(struct job *job, uint64_t offset)
{
    if (job->frozen_file >= 0)
        kw_syscall(SYS_close, job->frozen_file);
    job->frozen = (struct kw_range){offset, kw_frozen_piece(job->staged_size - offset)};
    job->frozen_file =
        kw_freeze_bytes((const void *)(job->staged.start + offset), job->frozen.size);
    return kw_failed(job->frozen_file) || !kw_fixed.sealed ? job->frozen_file : confirm_frozen(job);
}

/* Maps staged pages from *offset on, and moves that past them. */
static long map_frozen(struct job *job, struct kw_range pages, uint64_t *offset, bool executable)
{
    while (pages.size) {
        long result = kw_contains(job->frozen, *offset) ? 0 : freeze_from(job, *offset);
        struct kw_range piece = {pages.start, kw_min(pages.size, kw_end(job->frozen) - *offset)};
        if (!kw_failed(result))
            result = (executable ? kw_map_code : map_readable)(piece, job->frozen_file,
                                                               *offset - job->frozen.start);
        if (kw_failed(result))
            return result;
        *offset += piece.size;
        pages = kw_between(kw_end(piece), kw_end(pages));
    }
    return 0;
}

/* Maps either the patched pages, from *staged on, or with a NULL there, all the others. */
static long map_runs(struct job *job, const struct kw_code_range *code, uint64_t *staged)
{
    const struct kw_source *source = job->source;
    bool keep = job->placement->by_kernel && source->file == source->original;
    long result = 0;
    for (uint64_t at = 0, end; at < code->size && !kw_failed(result); at = end) {
        enum page_kind kind = kind_of(&job->plan, code->address + at);
        for (end = at + KW_PAGE;
             end < code->size && kind_of(&job->plan, code->address + end) == kind;)
            end += KW_PAGE;
        struct kw_range run = {job->placement->base + code->address + at, end - at};
        if (staged && kind == PATCHED) {
            result = map_frozen(job, run, staged, true);
        } else if (!staged && kind == DATA) {
            result = map_readable(run, source->file, code->offset + at);
        } else if (!staged && kind == CLEAN && !keep) {
            result = kw_map_code(run, source->file, code->offset + at);
        }
    }
    return result;
}

static long map_staged(struct job *job)
{
    struct kw_range trampolines = job->placement->trampolines;
    uint64_t staged = 0;
    long result = 0;
    if (trampolines.size) {
        struct kw_range code = {trampolines.start, trampolines.size - KW_PAGE};
        result = map_frozen(job, code, &staged, true);
        if (!kw_failed(result))
            result = map_frozen(job, (struct kw_range){kw_end(code), KW_PAGE}, &staged, false);
    }
    each_code (job, code) {
        if (!kw_failed(result))
            result = map_runs(job, code, &staged);
    }
    return result;
}

static long map_all(struct job *job)
{
    long result = 0;
    each_code (job, code) {
        if (!kw_failed(result))
            result = map_runs(job, code, NULL);
    }
    if (!kw_failed(result) && job->staged_size)
        result = map_staged(job);
    return kw_failed(result) ? result : 0;
}

static long check_seams(const struct job *job)
{
    each_code (job, code) {
        struct kw_range pages = {job->placement->base + code->address, kw_page_up(code->size)};
        if (kw_seams_have_sequence(pages, job->source->elf.image + code->offset, code->size))
            return refuse(job, NULL,
                          "its code and its neighbour would form a key-changing sequence");
    }
    return 0;
}

static void check_diversions(const struct job *job)
{
    const struct kw_diversions *list = job->diversions;
    bool shared = kw_plan_diverts_shared_sites(&job->plan);
    for (size_t i = 0; i < list->count; i++) {
        if (list->needs[i] == KW_SITE_OPTIONAL || kw_plan_diverts(&job->plan, list->numbers[i]) ||
            (list->needs[i] == KW_SITE_CANCELLABLE && shared))
            continue;
        const char *file = kw_elf_soname(&job->source->elf);
        unsigned long number = list->numbers[i];
        if (list->needs[i] == KW_SITE_REQUIRED)
            kw_refuse("can't find where %s makes system call %lu, which the monitor must divert",
                      file, number);
        kw_warn("can't find where %s makes system call %lu, so one that fails on a domain's memory "
                "goes unreported",
                file, number);
    }
}

static long plan_and_map(struct job *job, const struct kw_plan_options *options,
                         struct kw_range scratch)
{
    long result = check(job, kw_plan_prepare(&job->plan, &job->source->elf, options,
                                             (void *)scratch.start, scratch.size));
    if (!kw_failed(result) && job->plan.trampoline_bound)
        result = place_trampolines(job);
    else if (!kw_failed(result) && job->plan.site_count)
        result = check(job, kw_plan_finish(&job->plan, 0, 0));
    if (!kw_failed(result))
        check_diversions(job);
    if (!kw_failed(result) && options->inspect)
        result = check_seams(job);
    if (!kw_failed(result) && job->plan.patch_count)
        result = stage(job);
    return kw_failed(result) ? result : map_all(job);
}

static long attempt(struct job job, const struct kw_plan_options *options, size_t scratch_size)
{
    long start = kw_scratch(scratch_size);
    if (kw_failed(start))
        return start;
    struct kw_range scratch = {(uintptr_t)start, scratch_size};
    long result = plan_and_map(&job, options, scratch);
    if (job.frozen_file >= 0)
        kw_syscall(SYS_close, job.frozen_file);
    if (job.plan.site_count)
        kw_decoder_rest();
    kw_scratch_free(job.staged);
    kw_scratch_free(scratch);
    if (kw_failed(result)) {
        kw_unmap(job.placement->trampolines);
        job.placement->trampolines = (struct kw_range){0};
    }
    return result;
}

long kw_install(const struct kw_source *source, struct kw_placement *placement)
{
    const char *soname = kw_elf_soname(&source->elf);
    /* A private runtime's calls all meet the fence. */
    bool divert = (kw_same(soname, KW_LIBC_SONAME) || kw_same(soname, KW_LOADER_SONAME)) &&
                  !kw_runtime_at(placement->base + source->elf.start);
    struct kw_diversions diversions = {0};
    if (divert)
        kw_list_diversions(&diversions, kw_same(soname, KW_LOADER_SONAME));
    struct kw_plan_options options = {
        .zydis = &kw_decoder,
        .scanner = kw_scanner(),
        .inspect = kw_fixed.back_end.guarded,
        .guards = true,
        .syscalls = diversions.numbers,
        .syscall_count = diversions.count,
        .shared_sites = diversions.watching,
    };
    struct job job = {.source = source,
                      .placement = placement,
                      .diversions = &diversions,
                      .frozen_file = -1,
                      .may_retry = true};
    if (!options.inspect && !divert)
        return map_all(&job);
    long result = attempt(job, &options, FIRST_SCRATCH_SIZE);
    job.may_retry = false;
    return result == RETRY ? attempt(job, &options, KW_PLAN_SCRATCH_SIZE) : result;
}
