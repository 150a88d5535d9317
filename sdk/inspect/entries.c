/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Looks for ways into the middle of a run of instructions that decoding one function can't show:
 * branches from its cold part or from assembly, jump tables, stored addresses and landing pads.
 * The search reads raw bytes at every offset, so it errs only towards finding too much.
 */
#include "sdk/inspect/bytes.h"
#include "sdk/inspect/planner.h"

struct search {
    struct kw_planner *planner;
    uint64_t start, size;
};

static bool is_sought(const struct search *search, uint64_t address)
{
    return kw_within(address, search->start, search->size);
}

/* Position-independent switches add a 32-bit entry to the table's own address. */
static bool table_leads_in(const struct search *search, uint64_t table)
{
    const struct kw_elf *elf = search->planner->elf;
    uint64_t size;
    const uint8_t *entries = kw_elf_at(elf, table, &size);

    for (uint64_t at = 0; entries && at + 4 <= size; at += 4) {
        uint64_t target = table + kw_load_signed32(entries + at);
        if (is_sought(search, target) || !kw_spend(search->planner, 4))
            return true;
        if (target == table || !kw_elf_code_at(elf, target))
            break;
    }
    return false;
}

/* `field` is a possible 32-bit displacement, with at least two bytes before it. */
static bool displacement_leads_in(const struct search *search, const uint8_t *field,
                                  uint64_t address)
{
    uint64_t target = address + 4 + kw_load_signed32(field);

    if (field[-2] == 0x8d && (field[-1] & 0xc7) == 0x05) /* lea target(%rip) */
        return is_sought(search, target) || table_leads_in(search, target);
    if (!is_sought(search, target))
        return false;
    return field[-1] == 0xe8 || field[-1] == 0xe9 ||            /* call, jmp */
           (field[-2] == 0x0f && (field[-1] & 0xf0) == 0x80) || /* jcc */
           (field[-2] == 0xc7 && field[-1] == 0xf8);            /* xbegin */
}

static bool segment_leads_in(const struct search *search, const Elf64_Phdr *load)
{
    const struct kw_elf *elf = search->planner->elf;
    bool code = load->p_flags & PF_X;
    bool fixed = elf->header.e_type == ET_EXEC; /* Its code may hold addresses as immediates. */

    if (load->p_filesz < 8)
        return false;
    if (!kw_spend(search->planner, load->p_filesz))
        return true;
    const uint8_t *bytes = elf->image + load->p_offset;
    /* Pointers, relocations' addends and symbols' values. */
    for (uint64_t at = -load->p_vaddr % 8; at + 8 <= load->p_filesz; at += 8)
        if (is_sought(search, kw_load64(bytes + at)))
            return true;
    for (uint64_t at = 2; code && at + 4 <= load->p_filesz; at++)
        if (displacement_leads_in(search, bytes + at, load->p_vaddr + at) ||
            (fixed && is_sought(search, kw_load32(bytes + at))))
            return true;
    return false;
}

static bool neighbour_leads_in(const struct search *search)
{
    const struct kw_planner *planner = search->planner;
    uint64_t reach = 128 + KW_SHORT_JUMP_SIZE, size;

    for (uint64_t at = search->start - kw_min(search->start, reach);
         at < search->start + search->size + reach; at++) {
        const uint8_t *bytes = kw_elf_at(planner->elf, at, &size);
        if (!bytes || size < KW_SHORT_JUMP_SIZE || kw_marks_at(&planner->body, at))
            continue;
        bool branch = bytes[0] == 0xeb || (bytes[0] & 0xf0) == 0x70 || (bytes[0] & 0xfc) == 0xe0;
        if (branch && is_sought(search, at + KW_SHORT_JUMP_SIZE + (uint64_t)(int8_t)bytes[1]))
            return true;
    }
    return false;
}

bool kw_has_hidden_entry(struct kw_planner *planner, uint64_t start, uint64_t end)
{
    const struct kw_body *body = &planner->body;
    const struct kw_elf *elf = planner->elf;
    struct search search = {planner, start, end - start};

    /* Code that computes targets from its own labels could go anywhere. */
    if (body->doubtful || (body->labels && body->indirect_jumps))
        return true;
    if (is_sought(&search, elf->header.e_entry) || neighbour_leads_in(&search) ||
        kw_unwind_lands_in(elf, &body->function, start, end))
        return true;
    for (size_t i = 0; i < elf->load_count; i++)
        if (segment_leads_in(&search, &elf->loads[i]))
            return true;
    return false;
}
