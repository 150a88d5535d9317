/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/pointers.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/code/install.h"
#include "sdk/monitor/core/domains/detours.h"
#include "sdk/monitor/core/domains/entries.h"
#include "sdk/monitor/core/domains/gating.h"
#include "sdk/monitor/lookup/entries.h"
#include "sdk/monitor/lookup/stubs.h"
#include "sdk/monitor/memory/code.h"
#include "sdk/monitor/memory/workspace.h"

#define STUB_SIZE KW_POINTER_STUB_SIZE
#define MAX_IMPORTS 2048
#define LEA_SIZE 7
#define LEA_OPCODE 0x8d
#define LOAD_OPCODE 0x8b
#define JUMP_SIZE 6
#define MOVABS_SIZE 10
#define PROLOGUE_SIZE 64
/* Version 1, and the encodings that every linker uses. */
#define INDEX_FORM "\x01\x1b\x03\x3b"

typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned_word;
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

struct job {
    const struct kw_library *library;
    const struct unwind_index *index;
    size_t function_count;
    uint32_t *stub_numbers; /* By row, from 1. */
    uintptr_t *row_gates;   /* By row, for a function that is exported. */
    size_t stub_count;
    uintptr_t stubs;
    uint8_t *staged_stubs;
    /* By stub. They follow the stubs, and aren't executable, so they can spell no instruction. */
    uintptr_t *gates;
    uintptr_t *literals; /* By row, in the same pages: what a load gives in place of a lea. */
    uintptr_t *stacks;   /* There too: where the domain's start and end. */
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

static void aim(const struct job *job, uint8_t *staged_end, uintptr_t end, uintptr_t target)
{
    intptr_t distance = (intptr_t)(target - end);
    kw_library_must(job->library, distance == (int32_t)distance ? 0 : -ERANGE);
    ((displacement *)staged_end)[-1] = (int32_t)distance;
}

/* The stub changes only the flags, since it may also stand for the label of a computed goto. */
static uintptr_t add_stub(struct job *job, uintptr_t function, uintptr_t gate)
{
    const struct kw_domain *domain = job->library->domain;
    /* clang-format off */
    const uint8_t by_mark[] = {
        0x64, 0x83, 0x3c, 0x25, KW_TCB_MARK, 0, 0, 0, domain->number + 1, /* cmpl $, %fs:mark */
        0x0f, 0x84, 0, 0, 0, 0,       /* je function */
        0xff, 0x25, 0, 0, 0, 0,       /* jmp *gate(%rip) */
    };
    static const uint8_t by_stack[] = {
        0x48, 0x3b, 0x25, 0, 0, 0, 0, /* cmp stacks[0](%rip), %rsp */
        0x72, 13,                     /* jb 1f */
        0x48, 0x3b, 0x25, 0, 0, 0, 0, /* cmp stacks[1](%rip), %rsp */
        0x0f, 0x82, 0, 0, 0, 0,       /* jb function */
        0xff, 0x25, 0, 0, 0, 0,       /* 1: jmp *gate(%rip) */
    };
    /* clang-format on */
    size_t number = job->stub_count++;
    size_t size = kw_is_confined(domain) ? sizeof(by_mark) : sizeof(by_stack);
    uintptr_t stub = job->stubs + number * STUB_SIZE;
    uint8_t *bytes = job->staged_stubs + number * STUB_SIZE;
    memcpy(bytes, kw_is_confined(domain) ? by_mark : by_stack, size);
    if (!kw_is_confined(domain)) {
        aim(job, bytes + 7, stub + 7, (uintptr_t)&job->stacks[0]);
        aim(job, bytes + 16, stub + 16, (uintptr_t)&job->stacks[1]);
    }
    aim(job, bytes + size - JUMP_SIZE, stub + size - JUMP_SIZE, function);
    aim(job, bytes + size, stub + size, (uintptr_t)&job->gates[number]);
    job->gates[number] = gate ? gate : kw_gate_unnamed(job->library, function);
    return stub;
}

static uintptr_t stub_of(const struct job *job, size_t row)
{
    return job->stubs + (job->stub_numbers[row] - 1UL) * STUB_SIZE;
}

/* Any value but a function's address stays as it is. An exported one keeps its rules, or its bar.
 */
static uintptr_t redirected(struct job *job, uintptr_t address)
{
    size_t row = row_of(job, address);
    if (row == SIZE_MAX)
        return address;
    /* The program knows it by that gate already, and the two pointers must be equal. */
    if (job->row_gates[row] && !kw_is_confined(job->library->domain))
        return job->row_gates[row];
    if (!job->stub_numbers[row]) {
        add_stub(job, address, job->row_gates[row]);
        job->stub_numbers[row] = (uint32_t)job->stub_count;
    }
    return stub_of(job, row);
}

static void redirect_words(struct job *job, struct kw_range words)
{
    kw_each (uintptr_t, word, words) {
        uintptr_t stub = redirected(job, *word);
        if (stub != *word)
            *word = stub;
    }
}

/* Those of other files that it takes the address of, as libxml2 does to hand out free. */
static void redirect_imports(struct job *job)
{
    const struct kw_image *image = &job->library->object->image;
    const struct kw_domain *domain = job->library->domain;
    size_t first = job->stub_count;
    Elf64_Rela relocation;
    for (size_t i = 0; kw_relocation(image->relocations, i, &relocation); i++) {
        uintptr_t *slot = (uintptr_t *)(image->base + relocation.r_offset);
        bool is_writable =
            kw_contains(image->relro, (uintptr_t)slot) || kw_contains(image->data, (uintptr_t)slot);
        if (!ELF64_R_SYM(relocation.r_info) || !is_writable || (uintptr_t)slot % sizeof(*slot) ||
            kw_contains(image->span, *slot) || !kw_contains(domain->arena, *slot))
            continue;
        const struct kw_object *other = kw_object_at(*slot);
        if (!other || !kw_contains(other->image.code, *slot))
            continue;
        size_t number = first;
        while (number < job->stub_count && kw_function_behind(job->gates[number]) != *slot)
            number++;
        if (number == job->stub_count && number - first == MAX_IMPORTS)
            kw_library_must(job->library, -E2BIG);
        *slot =
            number < job->stub_count ? job->stubs + number * STUB_SIZE : add_stub(job, *slot, 0);
    }
}

/* ld.so gives the program its own copy of a protected library's variable that it names. */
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

/* At least so many bytes at the start are not that one. */
static size_t bytes_before(uint8_t byte, const uint8_t *bytes, size_t size)
{
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    size_t at = 0;
    for (; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word = *(const unaligned_word *)(bytes + at) ^ byte * ones;
        uint64_t found = (word - ones) & ~word & ones << 7;
        if (found)
            return at + (size_t)__builtin_ctzl(found) / 8;
    }
    return at;
}

/*
 * Makes the lea that ends at "next" give the pointer. It becomes a load if the pointer is out of
 * reach, or if the distance would spell a key-changing sequence with the bytes up to "limit".
 */
static void rewrite_lea(struct job *job, uint8_t *bytes, const uint8_t *limit, uintptr_t next,
                        size_t row, uintptr_t pointer)
{
    struct kw_hit hit;
    intptr_t distance = (intptr_t)(pointer - next);
    size_t size = kw_min(LEA_SIZE + KW_SEQUENCE_MAX, (size_t)(limit - bytes));
    *(displacement *)(bytes + 3) = (int32_t)distance;
    if (distance == (int32_t)distance && !kw_scan(KW_SCANNER_PORTABLE, bytes, size, 0, &hit))
        return;
    bytes[1] = LOAD_OPCODE;
    job->literals[row] = pointer;
    aim(job, bytes + LEA_SIZE, next, (uintptr_t)&job->literals[row]);
}

/* No other bytes look like "lea disp32(%rip), %reg" and also lead exactly to a function. */
static void redirect_code(struct job *job)
{
    const struct kw_image *image = &job->library->object->image;
    struct kw_range code = image->code;
    struct kw_range pages = kw_between(kw_page_down(code.start), kw_page_up(kw_end(code)));
    uint8_t *staged = memcpy((void *)scratch(job, pages.size), (void *)pages.start, pages.size);
    for (uintptr_t next = code.start + LEA_SIZE; next <= kw_end(code); next++) {
        next += bytes_before(LEA_OPCODE, (const void *)(next - LEA_SIZE + 1), kw_end(code) - next);
        uint8_t *bytes = staged + (next - LEA_SIZE - pages.start);
        if (bytes[1] != LEA_OPCODE || (bytes[0] & 0xfb) != 0x48 || (bytes[2] & 0xc7) != 0x05)
            continue;
        uintptr_t target = next + *(const displacement *)(bytes + 3);
        size_t row = row_of(job, target);
        if (row != SIZE_MAX && !is_way_to_got(image, target, next - LEA_SIZE))
            rewrite_lea(job, bytes, staged + pages.size, next, row, redirected(job, target));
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

static size_t row_of_symbol(const struct job *job, const struct kw_symbol *symbol)
{
    bool is_plain = ELF64_ST_TYPE(symbol->entry.st_info) != STT_GNU_IFUNC;
    return is_plain ? row_of(job, job->library->object->image.base + symbol->entry.st_value)
                    : SIZE_MAX;
}

static void redirect_confined(struct job *job, uintptr_t *exports)
{
    const struct kw_library *library = job->library;
    const struct kw_image *image = &library->object->image;
    kw_gate_exports(library, NULL, exports);
    kw_each_symbol (symbol, image) {
        size_t row = exports[symbol.number] ? row_of_symbol(job, &symbol) : SIZE_MAX;
        if (row != SIZE_MAX)
            job->row_gates[row] = exports[symbol.number];
    }
    redirect_code(job);
    redirect_imports(job);
    redirect_words(job, image->relro);
    redirect_words(job, library->object->initial_data);
    /* So the program's pointer to a function equals the library's. */
    kw_each_symbol (symbol, image) {
        size_t row = exports[symbol.number] ? row_of_symbol(job, &symbol) : SIZE_MAX;
        if (row != SIZE_MAX && job->stub_numbers[row] &&
            job->row_gates[row] == exports[symbol.number])
            exports[symbol.number] = stub_of(job, row);
    }
}

/* Its exports have their gates, and ld.so has made its RELRO read-only. */
static void redirect_protected(struct job *job)
{
    const struct kw_library *library = job->library;
    const struct kw_domain *domain = library->domain;
    const struct kw_image *image = &library->object->image;
    job->stacks[0] = domain->stacks.start;
    job->stacks[1] = kw_end(domain->stacks);
    kw_each_symbol (symbol, image) {
        uintptr_t gate = image->base + symbol.entry.st_value;
        uintptr_t target = kw_entry_target(domain, kw_stub_entry(domain, gate));
        size_t row = target & KW_UNRESOLVED ? SIZE_MAX : row_of(job, kw_function_behind(gate));
        if (target && row != SIZE_MAX)
            job->row_gates[row] = gate;
    }
    redirect_code(job);
    kw_library_must(library, kw_mprotect(image->relro, PROT_READ | PROT_WRITE));
    redirect_words(job, image->relro);
    kw_library_must(library, kw_mprotect(image->relro, PROT_READ));
    redirect_words(job, library->object->initial_data);
    if (library->object->lasting)
        redirect_programs_copies(job);
    kw_library_must(library, kw_entries_publish(domain));
}

void kw_gate_pointers(struct kw_library *library)
{
    const struct kw_object *object = library->object;
    const struct kw_image *image = &object->image;
    size_t count = count_functions(object);
    bool is_confined = kw_is_confined(library->domain);
    /* A protected library's function that is called with no gate faults on the domain. */
    if (!count && !is_confined)
        return;
    if (!count)
        kw_warn("can't find the functions of %s, which has no unwind tables, so one that the "
                "program calls by a pointer runs unconfined",
                object->name);
    size_t most = count + (is_confined ? MAX_IMPORTS : 1); /* A 0 ends a protected one's gates. */
    size_t code_size = kw_page_up(most * STUB_SIZE);
    size_t exports = is_confined ? image->symbols.size / sizeof(Elf64_Sym) : 0;
    size_t words = most + exports + count + 2;
    size_t size = code_size + kw_page_up(words * sizeof(uintptr_t));
    uintptr_t start = (uintptr_t)kw_library_must(library, kw_reserve_near(image->span, size));
    struct kw_range table = {start + code_size, size - code_size};
    kw_library_must(library, kw_mprotect(table, PROT_READ | PROT_WRITE));

    struct job job = {library, (const void *)object->unwind_index.start, count, .stubs = start,
                      .gates = (uintptr_t *)table.start};
    struct kw_range work = {0, code_size +
                                   count * (sizeof(*job.row_gates) + sizeof(*job.stub_numbers))};
    work.start = scratch(&job, work.size);
    job.staged_stubs = (uint8_t *)work.start;
    job.row_gates = (uintptr_t *)(work.start + code_size);
    job.stub_numbers = (uint32_t *)(job.row_gates + count);
    job.literals = job.gates + most + exports;
    job.stacks = job.literals + count;
    if (is_confined)
        redirect_confined(&job, job.gates + most);
    else
        redirect_protected(&job);

    kw_library_must(library, kw_mprotect(table, PROT_READ));
    kw_library_must(library, kw_detours_finish());
    struct kw_range used = {start, kw_page_up(job.stub_count * STUB_SIZE)};
    kw_library_must(library, kw_place_code(used, job.staged_stubs));
    kw_scratch_free(work);
    library->pointer_stubs = (struct kw_range){start, size};
    library->pointer_gates = job.gates;
    library->exports = is_confined ? job.gates + most : NULL;
}
