/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Stubs and their targets are aligned to 16 and under 16 MiB apart, so no displacement here can
 * spell a key-changing sequence. They are scanned all the same.
 */
#include "sdk/monitor/gates/stubs.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/code/seal.h"

#define STUB_SIZE 16UL
#define DOMAIN_SIZE (KW_MAX_ENTRIES * STUB_SIZE)
#define INT3 0xcc

/* From sections.ld. */
extern char kw_stubs_start[], kw_stubs_end[];

_Static_assert(KW_MAX_DOMAINS *DOMAIN_SIZE + KW_MAX_BOUND_PAGES * KW_PAGE <= 4 << 20,
               "sections.ld reserves 4 MiB");

static size_t made[KW_MAX_DOMAINS];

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

uintptr_t kw_stub(const struct kw_domain *domain, size_t entry)
{
    return (uintptr_t)kw_stubs_start + domain->number * DOMAIN_SIZE + entry * STUB_SIZE;
}

size_t kw_stub_entry(const struct kw_domain *domain, uintptr_t address)
{
    size_t offset = address - kw_stub(domain, 0);
    return offset < DOMAIN_SIZE && offset % STUB_SIZE == 0 ? offset / STUB_SIZE : KW_MAX_ENTRIES;
}

long kw_stubs_make(const struct kw_domain *domain, size_t count)
{
    size_t first = made[domain->number];
    if (count <= first)
        return 0;
    struct kw_range pages = kw_between(kw_stub(domain, first), kw_page_up(kw_stub(domain, count)));
    long scratch = kw_scratch(pages.size);
    if (kw_failed(scratch))
        return scratch;
    memset((void *)scratch, INT3, pages.size);
    for (size_t at = 0; at < pages.size; at += STUB_SIZE) {
        struct emitter out = {(uint8_t *)scratch + at, pages.start + at};
        uint32_t selector =
            domain->number << KW_SELECTOR_SHIFT | (uint32_t)(first + at / STUB_SIZE);
        emit(&out, "\x41\xbb", 2); /* mov $selector, %r11d */
        emit(&out, &selector, sizeof(selector));
        emit_jump(&out, domain->gate);
    }
    long result = kw_place_code(pages, (const void *)scratch);
    kw_unmap((struct kw_range){(uintptr_t)scratch, pages.size});
    if (!kw_failed(result))
        made[domain->number] += pages.size / STUB_SIZE;
    return result;
}

long kw_stubs_bind(size_t page, const struct kw_binding *bindings, size_t count)
{
    uintptr_t start = (uintptr_t)kw_stubs_start + KW_MAX_DOMAINS * DOMAIN_SIZE + page * KW_PAGE;
    uint8_t bytes[KW_PAGE];
    if (page >= KW_MAX_BOUND_PAGES || count > sizeof(bytes) / KW_BOUND_STUB_SIZE)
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
