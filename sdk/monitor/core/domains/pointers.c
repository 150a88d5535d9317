/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/pointers.h"

#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/code/install.h"
#include "sdk/monitor/core/domains/detours.h"
#include "sdk/monitor/core/domains/gating.h"
#include "sdk/monitor/lookup/stubs.h"
#include "sdk/monitor/memory/code.h"
#include "sdk/monitor/memory/workspace.h"

#define STUB_SIZE 32
#define LEA_SIZE 7
#define MOVABS_SIZE 10
#define PROLOGUE_SIZE 64
#define INT3 0xcc
/* Version 1, and the encodings that every linker uses. */
#define INDEX_FORM "\x01\x1b\x03\x3b"

typedef int32_t __attribute__((aligned(1), may_alias)) displacement;

/* .eh_frame_hdr. The offsets count from its start, and ascend. */
struct unwind_index {
    char form[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function;
        int32_t frame;
    } rows[];
};

/* It follows the stubs, and isn't executable, so its addresses can spell no instruction. */
struct table {
    uintptr_t stacks_start;
    uintptr_t stacks_end;
    uintptr_t gates[];
};

struct job {
    const struct kw_library *library;
    const struct unwind_index *index;
    size_t function_count;
    uint32_t *stub_numbers; /* By row, from 1. */
    size_t stub_count;
    uintptr_t stubs;
    uint8_t *staged_stubs;
    struct table *table;
};

/* SIZE_MAX unless a function starts there. */
static size_t row_of(const struct job *job, uintptr_t address)
{
    if (!kw_contains(job->library->object->image.code, address))
        return SIZE_MAX;
    for (size_t low = 0, high = job->function_count; low < high;) {
        size_t middle = (low + high) / 2;
        uintptr_t start = (uintptr_t)job->index + job->index->rows[middle].function;
        if (start == address)
            return middle;
        if (start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return SIZE_MAX;
}

/* An exported function keeps its rules, or stays barred. */
static uintptr_t gate_for(const struct kw_library *library, uintptr_t function)
{
    for (size_t i = 0; i < kw_detour_count; i++) {
        if (kw_detours[i].target == function && kw_detours[i].role != KW_ROLE_CALLBACK)
            return kw_stub_in(KW_DETOUR_ROW, i);
    }
    struct kw_detour detour = {.domain = library->domain,
                               .target = function,
                               .name = "a function that it handed out",
                               .role = KW_ROLE_CONFINED};
    return (uintptr_t)kw_library_must(library, kw_detour_add(&detour));
}

/* The stub changes only the flags, since it may also stand for the label of a computed goto. */
static void add_stub(struct job *job, uintptr_t function)
{
    static const uint8_t model[] = {
        0x48, 0x3b, 0x25, 0, 0, 0, 0, /* cmp stacks_start(%rip), %rsp */
        0x72, 13,                     /* jb 1f */
        0x48, 0x3b, 0x25, 0, 0, 0, 0, /* cmp stacks_end(%rip), %rsp */
        0x0f, 0x82, 0,    0, 0, 0,    /* jb function */
        0xff, 0x25, 0,    0, 0, 0,    /* 1: jmp *gate(%rip) */
    };
    size_t number = job->stub_count++;
    uintptr_t stub = job->stubs + number * STUB_SIZE;
    uint8_t *bytes = memcpy(job->staged_stubs + number * STUB_SIZE, model, sizeof(model));
    const uintptr_t ends_and_targets[][2] = {
        {7, (uintptr_t)&job->table->stacks_start},
        {16, (uintptr_t)&job->table->stacks_end},
        {22, function},
        {28, (uintptr_t)&job->table->gates[number]},
    };
    for (size_t i = 0; i < KW_COUNT(ends_and_targets); i++) {
        size_t end = ends_and_targets[i][0];
        ((displacement *)(bytes + end))[-1] = (int32_t)(ends_and_targets[i][1] - (stub + end));
    }
    job->table->gates[number] = gate_for(job->library, function);
}

/* Any value but a function's address stays as it is. */
static uintptr_t redirected(struct job *job, uintptr_t address)
{
    size_t row = row_of(job, address);
    if (row == SIZE_MAX)
        return address;
    if (!job->stub_numbers[row]) {
        add_stub(job, address);
        job->stub_numbers[row] = (uint32_t)job->stub_count;
    }
    return job->stubs + (job->stub_numbers[row] - 1UL) * STUB_SIZE;
}

static void redirect_words(struct job *job, struct kw_range words)
{
    kw_each (uintptr_t, word, words) {
        uintptr_t stub = redirected(job, *word);
        if (stub != *word)
            *word = stub;
    }
}

/* ld.so gives the program its own copy of a library's variable that it names. */
static void redirect_programs_copies(struct job *job)
{
    const struct kw_image *program = &kw_objects->image;
    Elf64_Rela relocation;
    for (size_t i = 0; kw_relocation(program->relocations, i, &relocation); i++) {
        size_t number = ELF64_R_SYM(relocation.r_info);
        if (ELF64_R_TYPE(relocation.r_info) != R_X86_64_COPY ||
            number >= program->symbols.size / sizeof(Elf64_Sym))
            continue;
        struct kw_range copy = {program->base + relocation.r_offset,
                                ((const Elf64_Sym *)program->symbols.start)[number].st_size};
        bool is_constant = kw_contains(program->relro, copy.start);
        struct kw_range home = is_constant ? program->relro : program->data;
        if (!kw_contains(home, copy.start) || copy.size > kw_end(home) - copy.start)
            continue;
        if (is_constant)
            kw_library_must(job->library, kw_mprotect(home, PROT_READ | PROT_WRITE));
        redirect_words(job, copy);
        if (is_constant)
            kw_library_must(job->library, kw_mprotect(home, PROT_READ));
    }
}

static uintptr_t scratch(const struct job *job, size_t size)
{
    return (uintptr_t)kw_library_must(job->library, kw_scratch(size));
}

/* Pages that are as they were stay shared with other processes. */
static void place_changed_pages(const struct job *job, struct kw_range pages, const uint8_t *staged)
{
    for (size_t start = 0, end = 0; end < pages.size; start = end += KW_PAGE) {
        while (end < pages.size && memcmp(staged + end, (void *)(pages.start + end), KW_PAGE) != 0)
            end += KW_PAGE;
        struct kw_range run = {pages.start + start, end - start};
        kw_library_must(job->library, kw_place_code(run, staged + start));
    }
}

/* With -mcmodel=large, a function takes its own address only to add the GOT's distance to it. */
static bool is_way_to_got(const struct kw_image *image, uintptr_t function, uintptr_t lea)
{
    uintptr_t end = kw_min(function + PROLOGUE_SIZE, kw_end(image->code) - MOVABS_SIZE);
    for (uintptr_t at = function; lea - function < PROLOGUE_SIZE && at < end; at++) {
        const uint8_t *bytes = (const uint8_t *)at;
        uintptr_t distance;
        memcpy(&distance, bytes + 2, sizeof(distance));
        if ((bytes[0] & 0xfe) == 0x48 && (bytes[1] & 0xf8) == 0xb8 &&
            kw_contains(kw_between(kw_end(image->code), kw_end(image->span)), function + distance))
            return true;
    }
    return false;
}

/* No other bytes look like "lea disp32(%rip), %reg" and also lead exactly to a function. */
static void redirect_code(struct job *job)
{
    const struct kw_image *image = &job->library->object->image;
    struct kw_range code = image->code;
    struct kw_range pages = kw_between(kw_page_down(code.start), kw_page_up(kw_end(code)));
    uint8_t *staged = memcpy((void *)scratch(job, pages.size), (void *)pages.start, pages.size);
    for (uintptr_t next = code.start + LEA_SIZE; next <= kw_end(code); next++) {
        uint8_t *bytes = staged + (next - LEA_SIZE - pages.start);
        if (bytes[1] != 0x8d || (bytes[0] & 0xfb) != 0x48 || (bytes[2] & 0xc7) != 0x05)
            continue;
        displacement *distance = (displacement *)(bytes + 3);
        uintptr_t target = next + *distance;
        if (kw_contains(code, target) && !is_way_to_got(image, target, next - LEA_SIZE))
            *distance = (int32_t)(redirected(job, target) - next);
    }
    place_changed_pages(job, pages, staged);
    kw_scratch_free((struct kw_range){(uintptr_t)staged, pages.size});
}

static size_t count_functions(const struct kw_object *object)
{
    const struct unwind_index *index = (const void *)object->unwind_index.start;
    if (object->unwind_index.size < sizeof(*index) ||
        memcmp(index->form, INDEX_FORM, sizeof(index->form)) != 0)
        return 0;
    return kw_min(index->count,
                  (object->unwind_index.size - sizeof(*index)) / sizeof(*index->rows));
}

void kw_gate_pointers(struct kw_library *library)
{
    const struct kw_object *object = library->object;
    const struct kw_image *image = &object->image;
    size_t count = count_functions(object);
    if (!count) {
        kw_warn("can't find the functions of %s, which has no unwind tables, so one that the "
                "program calls by a pointer runs unconfined",
                object->name);
        return;
    }
    size_t code_size = kw_page_up(count * STUB_SIZE);
    size_t size = code_size + kw_page_up(sizeof(struct table) + count * sizeof(uintptr_t));
    uintptr_t start = (uintptr_t)kw_library_must(library, kw_reserve_near(image->span, size));
    struct kw_range table = {start + code_size, size - code_size};
    library->pointer_stubs = (struct kw_range){start, size};
    kw_library_must(library, kw_mprotect(table, PROT_READ | PROT_WRITE));

    struct job job = {library, (const void *)object->unwind_index.start, count, .stubs = start,
                      .table = (struct table *)table.start};
    struct kw_range work = {0, code_size + count * sizeof(*job.stub_numbers)};
    work.start = scratch(&job, work.size);
    job.staged_stubs = memset((void *)work.start, INT3, code_size);
    job.stub_numbers = (uint32_t *)(work.start + code_size);
    job.table->stacks_start = library->domain->stacks.start;
    job.table->stacks_end = kw_end(library->domain->stacks);

    redirect_code(&job);
    kw_library_must(library, kw_mprotect(image->relro, PROT_READ | PROT_WRITE));
    redirect_words(&job, image->relro);
    redirect_words(&job, object->initial_data);
    redirect_programs_copies(&job);
    kw_library_must(library, kw_mprotect(image->relro, PROT_READ));
    kw_library_must(library, kw_mprotect(table, PROT_READ));
    kw_library_must(library, kw_detours_finish());
    struct kw_range used = {start, kw_page_up(job.stub_count * STUB_SIZE)};
    kw_library_must(library, kw_place_code(used, job.staged_stubs));
    kw_scratch_free(work);
}
