/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Tells code from data. The two mistakes differ: patched data corrupts a program silently, while
 * code on a data page faults. So bytes count as code only inside a function that the file declares.
 */
#include "sdk/inspect/bytes.h"
#include "sdk/inspect/planner.h"

/* Decoding a byte takes about as long as searching this many. */
enum { DECODE_EFFORT = 16 };

bool kw_load_body(struct kw_planner *planner, const struct kw_function *function)
{
    struct kw_body *body = &planner->body;
    uint64_t size = function->end - function->start, available;

    if (body->marks && body->function.start == function->start &&
        body->function.end == function->end)
        return true;
    const uint8_t *bytes = kw_elf_at(planner->elf, function->start, &available);
    if (!bytes || !kw_elf_code_at(planner->elf, function->start) || size > available ||
        size > UINT32_MAX || kw_body_memory(size) > (size_t)(planner->limit - planner->free) ||
        !kw_spend(planner, size * DECODE_EFFORT))
        return false;
    kw_body_decode(body, &planner->decoder, function, bytes, planner->free);
    return true;
}

/*
 * Whether the instruction at `start` is code. One that no direct branch reaches is, if the whole
 * function decodes well and nothing suggests a table between the last reached instruction and it.
 */
static enum kw_site_kind judge_instruction(struct kw_planner *planner, uint64_t start, uint64_t end)
{
    const struct kw_body *body = &planner->body;
    uint64_t run = start;

    if (kw_marks_at(body, start) & KW_MARK_REACHED)
        return KW_SITE_INSIDE;
    while (run > body->function.start && !(kw_marks_at(body, run - 1) & KW_MARK_REACHED))
        run--;
    if (!kw_spend(planner, 2 * (end - run)))
        return KW_SITE_UNKNOWN;
    unsigned marks = kw_marks_in(body, run, end);
    if ((marks & KW_MARK_READ) || ((marks & KW_MARK_LABEL) && !body->indirect_jumps))
        return KW_SITE_DATA;
    /* A label may be a computed goto's or a table's. */
    return body->doubtful || (marks & KW_MARK_LABEL) ? KW_SITE_UNKNOWN : KW_SITE_INSIDE;
}

static bool is_real(const struct kw_instruction *instruction, const struct kw_site *site)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    bool switches =
        info->mnemonic == ZYDIS_MNEMONIC_WRPKRU || info->mnemonic == ZYDIS_MNEMONIC_XRSTOR ||
        info->mnemonic == ZYDIS_MNEMONIC_XRSTOR64 || info->mnemonic == ZYDIS_MNEMONIC_WRFSBASE;
    return switches && instruction->address + info->raw.prefix_count == site->address;
}

static enum kw_site_kind classify_in_body(struct kw_planner *planner, const struct kw_site *site)
{
    const struct kw_body *body = &planner->body;
    struct kw_instruction instruction;
    struct kw_hit hit;

    if (!kw_body_instruction(body, &planner->decoder, site->address, &instruction)) {
        bool table = kw_spend(planner, site->address - body->function.start) &&
                     (kw_marks_in(body, body->function.start, site->address) &
                      (KW_MARK_READ | KW_MARK_LABEL));
        return table ? KW_SITE_DATA : KW_SITE_UNKNOWN;
    }
    enum kw_site_kind kind =
        judge_instruction(planner, instruction.address, kw_end_of(&instruction));
    if (kind != KW_SITE_INSIDE)
        return kind;
    if (is_real(&instruction, site))
        return KW_SITE_REAL;
    size_t offset = site->address - instruction.address;
    bool whole =
        kw_scan(KW_SCANNER_PORTABLE, instruction.bytes, instruction.info.length, offset, &hit) &&
        hit.offset == offset;
    return whole ? KW_SITE_INSIDE : KW_SITE_SPANNING;
}

/* Whether the section headers are there, and show no code in [start, end). */
static bool outside_code_sections(struct kw_planner *planner, uint64_t start, uint64_t end)
{
    Elf64_Shdr section;
    bool any = false;

    if (!kw_spend(planner, planner->elf->header.e_shnum * sizeof section))
        return false;
    for (size_t i = 0; kw_elf_section(planner->elf, i, &section); i++) {
        if (!(section.sh_flags & SHF_EXECINSTR) || !(section.sh_flags & SHF_ALLOC))
            continue;
        if (section.sh_addr < end && section.sh_addr + section.sh_size > start)
            return false;
        any = true;
    }
    return any;
}

/* Compiled code has calls and jumps that land in code, and hardly any undefined opcode. */
static bool looks_like_table(struct kw_planner *planner, uint64_t page)
{
    enum { CALL = 0xe8, JUMP = 0xe9, MIN_UNDEFINED = 32, MAX_BRANCHES = 1 };
    struct kw_instruction instruction;
    size_t undefined = 0, branches = 0;
    uint64_t size;

    const uint8_t *bytes = kw_elf_at(planner->elf, page, &size);
    if (!bytes || size < KW_ELF_PAGE || !kw_spend(planner, KW_ELF_PAGE * DECODE_EFFORT))
        return false;
    for (uint64_t at = 0; at + KW_JUMP_SIZE <= KW_ELF_PAGE; at++)
        if (bytes[at] == CALL || bytes[at] == JUMP)
            branches += kw_elf_code_at(planner->elf, page + at + KW_JUMP_SIZE +
                                                         kw_load_signed32(bytes + at + 1)) != NULL;
    for (uint64_t at = 0; at < KW_ELF_PAGE;) {
        bool defined = kw_decode(&planner->decoder, bytes + at, size - at, page + at, &instruction);
        undefined += !defined;
        at += defined ? instruction.info.length : 1;
    }
    return undefined >= MIN_UNDEFINED && branches <= MAX_BRANCHES;
}

/* Whether a symbol says that all of [start, end) is one object. */
static bool inside_object(struct kw_planner *planner, uint64_t start, uint64_t end)
{
    Elf64_Sym symbol;
    return kw_spend(planner, planner->elf->size / 8) &&
           kw_find_symbol(planner->elf, STT_OBJECT, start, start + 1, &symbol) &&
           symbol.st_value + symbol.st_size >= end;
}

bool kw_page_is_data(struct kw_planner *planner, uint64_t page)
{
    uint64_t end = page + KW_ELF_PAGE;
    struct kw_function function;
    Elf64_Sym symbol;

    if (outside_code_sections(planner, page, end) || inside_object(planner, page, end))
        return true;
    /* Assembly, such as OpenSSL's, keeps large tables between its functions. */
    return kw_unwind_function(planner->elf, end - 1, &function) && function.end <= page &&
           !kw_find_symbol(planner->elf, STT_FUNC, page, end, &symbol) &&
           looks_like_table(planner, page);
}

static enum kw_site_kind kind_of(struct kw_planner *planner, const struct kw_site *site)
{
    const struct kw_elf *elf = planner->elf;
    uint64_t address = site->address, available;
    struct kw_function function;

    if (!kw_elf_at(elf, address, &available))
        return KW_SITE_DATA;
    if (!kw_unwind_function(elf, address, &function) || address >= function.end) {
        if (outside_code_sections(planner, address, address + 1) ||
            inside_object(planner, address, address + 1))
            return KW_SITE_DATA;
        if (!kw_spend(planner, elf->size / 8) || !kw_search_function(elf, address, &function))
            return kw_page_is_data(planner, kw_elf_page_down(address)) ? KW_SITE_DATA
                                                                       : KW_SITE_UNKNOWN;
    }
    return kw_load_body(planner, &function) ? classify_in_body(planner, site) : KW_SITE_UNKNOWN;
}

void kw_classify(struct kw_planner *planner, struct kw_site *site)
{
    site->kind = planner->effort ? kind_of(planner, site) : KW_SITE_UNKNOWN;
}
