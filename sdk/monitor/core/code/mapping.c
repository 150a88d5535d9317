/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/code/install.h"
#include "sdk/monitor/core/code/objects.h"
#include "sdk/monitor/core/code/source.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/memory/code.h"
#include "sdk/monitor/memory/zone.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

#define PLACING_FLAGS (MAP_FIXED_NOREPLACE | MAP_32BIT)
/* Not KW_MAP_VIEW, which would tell the hooks that the monitor is inspecting the file. */
#define PASSED_FLAGS (MAP_TYPE | MAP_ANONYMOUS | MAP_NORESERVE)

/* Generated code has no unwind tables to say where its instructions start, so none is rewritten. */
static long make_executable(struct kw_range range, int protection)
{
    if (!kw_granted(KW_GRANT_JIT_INSPECT) || (protection & ~(PROT_READ | PROT_EXEC)))
        return KW_NOT_INSPECTABLE;
    if (!kw_is_outside(range))
        return -EACCES;
    long result = kw_mprotect(range, PROT_READ);
    if (kw_failed(result) || !range.size)
        return result;
    result = kw_place_code(range, (const void *)range.start);
    if (result != KW_HAS_SEQUENCE)
        return result;
    struct kw_violation violation = {
        .cause = KW_CAUSE_KEY_SWITCH, .address = range.start, .detail = "generated code"};
    return kw_deny(&violation, EACCES,
                   "was refused generated code at 0x%lx: it holds a key-changing sequence",
                   range.start);
}

/* The place is settled first, so that the caller's file never lies in the zone, even briefly. */
static long map_without_execute(struct kw_range range, int flags, long file, uint64_t offset)
{
    if (!kw_is_outside(range)) {
        if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))
            return -EACCES;
        range.start = 0;
    }
    bool fixed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == MAP_FIXED;
    if (!fixed) {
        long place = kw_syscall(SYS_mmap, range.start, range.size, PROT_NONE,
                                KW_RESERVED | (flags & PLACING_FLAGS), -1);
        if (kw_failed(kw_outside_zone(place, range.size)))
            return place;
        range.start = (uintptr_t)place;
    }
    long start = kw_syscall(SYS_mmap, range.start, range.size, PROT_READ,
                            (flags & PASSED_FLAGS) | MAP_FIXED, file, offset);
    if (kw_failed(start) && !fixed)
        kw_unmap(range);
    return start;
}

static long map_generated(struct kw_range range, int flags, long file, uint64_t offset)
{
    if (!kw_granted(KW_GRANT_JIT_INSPECT))
        return KW_NOT_INSPECTABLE;
    long start = map_without_execute(range, flags, file, offset);
    if (kw_failed(start))
        return start;
    range.start = (uintptr_t)start;
    long result = make_executable(range, PROT_READ | PROT_EXEC);
    if (kw_failed(result))
        kw_unmap(range);
    return kw_failed(result) ? result : start;
}

/* ld.so may map the whole file with the first segment's rights, and the others over it later. */
static long map_elf(const struct kw_source *source, const struct kw_code_range *code,
                    struct kw_range range, int flags)
{
    long start = map_without_execute(range, flags, source->original, code->offset);
    if (kw_failed(start))
        return start;
    range.start = (uintptr_t)start;
    struct kw_placement placement = {.base = range.start - code->address, .only = code};
    struct kw_range span =
        kw_between(placement.base + source->elf.start, placement.base + source->elf.end);
    long result =
        span.size && kw_is_outside(span) ? kw_object_install(source, &placement) : -EACCES;
    if (kw_failed(result) && !(flags & MAP_FIXED))
        kw_unmap(range);
    return kw_failed(result) ? result : start;
}

long kw_serve_protect_code(const struct kw_protect_code_request *request)
{
    return make_executable((struct kw_range){request->address, kw_page_up(request->size)},
                           (int)request->protection);
}

long kw_serve_map_code(const struct kw_map_code_request *request)
{
    struct kw_range range = {request->address, kw_page_up(request->size)};
    int flags = request->flags;
    int file = (int)request->file;
    uint64_t offset = request->offset;
    if ((request->protection & PROT_WRITE) || (flags & MAP_TYPE) != MAP_PRIVATE)
        return KW_NOT_INSPECTABLE;
    if (flags & MAP_ANONYMOUS)
        return map_generated(range, flags, -1, 0);
    struct kw_source source;
    const struct kw_code_range *code;
    long result = kw_source_open_code(&source, file, (struct kw_range){offset, range.size}, &code);
    if (kw_failed(result))
        return result == -ENOEXEC ? map_generated(range, flags, file, offset) : result;
    result = map_elf(&source, code, range, flags);
    kw_source_close(&source);
    return result;
}
