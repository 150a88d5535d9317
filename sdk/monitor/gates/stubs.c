/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Stubs and their targets are aligned to 16 and under 16 MiB apart, so no displacement here can
 * spell a key-changing sequence. They are scanned all the same.
 */
#include "sdk/monitor/gates/stubs.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/stubs.h"
#include "sdk/monitor/memory/code.h"
#include "sdk/monitor/memory/workspace.h"

#define ROWS (KW_DETOUR_ROW + 1UL)
#define INT3 0xcc

_Static_assert(KW_MAX_ENTRIES *ROWS *KW_STUB_SIZE + KW_MAX_LIBRARIES * KW_PAGE <= 4 << 20,
               "sections.ld reserves 4 MiB");

static size_t made[ROWS];

struct emitter {
    uint8_t *bytes;
    uintptr_t address; /* Where *bytes will run. */
};

static void emit(struct emitter *out, const void *bytes, size_t size)
{
    memcpy(out->bytes, bytes, size);
    out->bytes += size;
    out->address += size;
}

static void emit_displacement(struct emitter *out, uintptr_t target)
{
    uint32_t displacement = (uint32_t)(target - (out->address + sizeof(displacement)));
    emit(out, &displacement, sizeof(displacement));
}

static void emit_jump(struct emitter *out, uintptr_t target)
{
    emit(out, "\xe9", 1);
    emit_displacement(out, target);
}

void kw_stubs_start_up(void)
{
    kw_mprotect(kw_between((uintptr_t)kw_stubs_start, (uintptr_t)kw_stubs_end), PROT_NONE);
}

static long make_row(size_t row, size_t count, uint32_t first_selector, uintptr_t gate)
{
    size_t first = made[row];
    if (count <= first)
        return 0;
    struct kw_range pages = kw_between(kw_stub_in(row, first), kw_page_up(kw_stub_in(row, count)));
    long scratch = kw_scratch(pages.size);
    if (kw_failed(scratch))
        return scratch;
    memset((void *)scratch, INT3, pages.size);
    for (size_t at = 0; at < pages.size; at += KW_STUB_SIZE) {
        struct emitter out = {(uint8_t *)scratch + at, pages.start + at};
        uint32_t selector = first_selector | (uint32_t)(first + at / KW_STUB_SIZE);
        emit(&out, "\x41\xbb", 2); /* mov $selector, %r11d */
        emit(&out, &selector, sizeof(selector));
        emit_jump(&out, gate);
    }
    long result = kw_place_code(pages, (const void *)scratch);
    kw_scratch_free((struct kw_range){(uintptr_t)scratch, pages.size});
    if (!kw_failed(result))
        made[row] += pages.size / KW_STUB_SIZE;
    return result;
}

long kw_stubs_make(const struct kw_domain *domain, size_t count)
{
    return make_row(domain->number, count, domain->number << KW_SELECTOR_SHIFT, domain->gate);
}

long kw_detour_stubs_make(size_t count)
{
    return make_row(KW_DETOUR_ROW, count, 0, (uintptr_t)kw_call_hold);
}

long kw_stubs_bind(size_t page, const struct kw_binding *bindings, size_t count)
{
    uintptr_t start = kw_stub_in(ROWS, 0) + page * KW_PAGE;
    uint8_t bytes[KW_PAGE];
    if (page >= KW_MAX_LIBRARIES || count > sizeof(bytes) / KW_BOUND_STUB_SIZE)
        return -ENOMEM;
    memset(bytes, INT3, sizeof(bytes));
    for (size_t i = 0; i < count; i++) {
        struct emitter out = {bytes + i * KW_BOUND_STUB_SIZE, start + i * KW_BOUND_STUB_SIZE};
        emit(&out, "\x49\x89\xc8", 3); /* mov %rcx, %r8 */
        emit(&out, "\x48\x89\xd1", 3); /* mov %rdx, %rcx */
        emit(&out, "\x48\x89\xf2", 3); /* mov %rsi, %rdx */
        emit(&out, "\x48\x89\xfe", 3); /* mov %rdi, %rsi */
        emit(&out, "\x48\x8d\x3d", 3); /* lea context(%rip), %rdi */
        emit_displacement(&out, (uintptr_t)bindings[i].context);
        emit_jump(&out, bindings[i].function);
    }
    long result = kw_place_code((struct kw_range){start, KW_PAGE}, bytes);
    return kw_failed(result) ? result : (long)start;
}
