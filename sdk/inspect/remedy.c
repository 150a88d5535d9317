/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Chooses how to remove a site, trying first what needs least knowledge of the program: another
 * encoding in place; a jump over one instruction; a short jump to padding; a jump over several.
 */
#include "sdk/inspect/bytes.h"
#include "sdk/inspect/planner.h"

/* `add %ebp,%edi` and its like have two encodings, which differ in the direction bit. */
static bool swap_direction(struct kw_planner *planner, uint64_t address)
{
    enum { DIRECTION = 2, REX_B = 1, REX_R = 4 };
    struct kw_instruction instruction;
    const ZydisDecodedInstruction *info = &instruction.info;

    if (!kw_body_instruction(&planner->body, &planner->decoder, address, &instruction) ||
        info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
        info->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT || !kw_has_modrm(&instruction) ||
        info->raw.modrm.mod != 3 || ((info->opcode & 0xc4) != 0 && (info->opcode & 0xfc) != 0x88))
        return false;

    struct kw_patch *patch = kw_add_patch(planner, instruction.address, info->length);
    uint8_t *modrm = patch->bytes + info->raw.modrm.offset;
    kw_copy(patch->bytes, instruction.bytes, info->length);
    modrm[-1] ^= DIRECTION;
    modrm[0] = (uint8_t)(0xc0 | info->raw.modrm.rm << 3 | info->raw.modrm.reg);
    if ((info->attributes & ZYDIS_ATTRIB_HAS_REX) && info->raw.rex.R != info->raw.rex.B)
        patch->bytes[info->raw.rex.offset] ^= REX_R | REX_B;
    if (!kw_sequence_remains(planner, patch->address, patch->size))
        return true;
    kw_remove_patch(planner, patch);
    return false;
}

/* Whether, for all that its own function shows, [start, end) can be overwritten and run elsewhere.
 */
static bool is_movable(const struct kw_planner *planner, const struct kw_site *site, uint64_t start,
                       uint64_t end)
{
    const struct kw_body *body = &planner->body;

    if (kw_find_patch(planner, start, end) || (kw_marks_in(body, start, end) & KW_MARK_READ) ||
        (kw_marks_in(body, start + 1, end) & (KW_MARK_TARGET | KW_MARK_LABEL)))
        return false;
    bool reached = kw_marks_at(body, start) & KW_MARK_REACHED;
    if (!reached && site->kind != KW_SITE_SYSCALL && body->doubtful)
        return false;
    bool ended = false;
    for (uint64_t at = start; at < end; at++) {
        unsigned marks = kw_marks_at(body, at);
        if (!(marks & KW_MARK_START))
            continue;
        if (ended ||
            ((marks & KW_MARK_PINNED) && (site->kind != KW_SITE_SYSCALL || at != site->address)))
            return false;
        ended = marks & KW_MARK_LAST;
    }
    return true;
}

static void add_move(struct kw_planner *planner, struct kw_site *site, uint64_t start, uint64_t end,
                     uint64_t island, size_t overwritten)
{
    struct kw_move move = {.start = start, .end = end, .island = island, .site = site};

    for (uint64_t at = start; at < end; at++)
        move.instruction_count += kw_marks_at(&planner->body, at) & KW_MARK_START;
    planner->moves[planner->move_count++] = move;
    kw_add_patch(planner, start, overwritten);
    if (island)
        kw_add_patch(planner, island, KW_JUMP_SIZE);
}

bool kw_move_body(struct kw_planner *planner, struct kw_site *site)
{
    const struct kw_function *run = &planner->body.function;

    if (!is_movable(planner, site, run->start, run->end))
        return false;
    add_move(planner, site, run->start, run->end, 0, KW_JUMP_SIZE);
    return true;
}

static bool is_padding(const struct kw_planner *planner, uint64_t start, uint64_t end)
{
    struct kw_instruction instruction;
    uint64_t size;
    const uint8_t *bytes = kw_elf_at(planner->elf, start, &size);

    if (!bytes || size < end - start || !kw_elf_code_at(planner->elf, start))
        return false;
    for (uint64_t at = start; at < end; at = kw_end_of(&instruction))
        if (!kw_decode(&planner->decoder, bytes + (at - start), end - at, at, &instruction) ||
            (instruction.info.mnemonic != ZYDIS_MNEMONIC_NOP &&
             instruction.info.mnemonic != ZYDIS_MNEMONIC_INT3))
            return false;
    return true;
}

/* Room for a jump in the padding after the function, in reach of a short jump at `from`; or 0. */
static uint64_t find_island(const struct kw_planner *planner, uint64_t from)
{
    enum { MAX_PADDING = 64 };
    const struct kw_function *function = &planner->body.function;
    struct kw_instruction last;

    if (function->next <= function->end || function->next - function->end > MAX_PADDING ||
        !kw_body_instruction(&planner->body, &planner->decoder, function->end - 1, &last) ||
        !kw_ends_flow(&last) || !is_padding(planner, function->end, function->next))
        return 0;
    for (uint64_t at = function->end; at + KW_JUMP_SIZE <= function->next; at++) {
        uint64_t distance = at - (from + KW_SHORT_JUMP_SIZE);
        /* A distance of 0F could start a sequence with the bytes that follow it. */
        if (distance <= INT8_MAX && distance != 0x0f &&
            !kw_find_patch(planner, at, at + KW_JUMP_SIZE))
            return at;
    }
    return 0;
}

static bool move_alone(struct kw_planner *planner, struct kw_site *site, uint64_t start,
                       uint64_t end)
{
    uint64_t island = 0;

    if (end - start < KW_SHORT_JUMP_SIZE || !is_movable(planner, site, start, end))
        return false;
    if (end - start < KW_JUMP_SIZE) {
        island = find_island(planner, start);
        if (!island)
            return false;
    }
    add_move(planner, site, start, end, island, end - start);
    return true;
}

/*
 * Moves [start, end) with as many neighbours as make room for a jump. Those before it come first,
 * so that a `syscall` ends its move if it can.
 */
static bool move_with_neighbours(struct kw_planner *planner, struct kw_site *site, uint64_t start,
                                 uint64_t end)
{
    const struct kw_body *body = &planner->body;
    /* Only glibc has its system calls diverted, and a test checks each of those moves. */
    bool search = site->kind != KW_SITE_SYSCALL || body->indirect_jumps;
    uint64_t unused;

    for (uint64_t last = end;;) {
        uint64_t first = start;
        while (last - first < KW_JUMP_SIZE && kw_body_bounds(body, first - 1, &first, &unused))
            continue;
        if (last - first >= KW_JUMP_SIZE && is_movable(planner, site, first, last) &&
            !(search && kw_has_hidden_entry(planner, first + 1, last))) {
            add_move(planner, site, first, last, 0, last - first);
            return true;
        }
        if (last - start >= KW_JUMP_SIZE || !kw_body_bounds(body, last, &unused, &last))
            return false;
    }
}

static bool change_in_place(struct kw_planner *planner, struct kw_site *site, uint64_t start,
                            uint64_t end)
{
    return is_movable(planner, site, start, end) && swap_direction(planner, start);
}

/* Changing any instruction that has a part of the sequence removes it. */
static const char *change_code(struct kw_planner *planner, struct kw_site *site)
{
    size_t size = site->kind == KW_SITE_SYSCALL ? 1 : KW_SEQUENCE_CORE;
    enum { IN_PLACE, ALONE, WITH_NEIGHBOURS, WAYS };
    uint64_t start, end;

    for (int way = IN_PLACE; way < WAYS; way++) {
        for (uint64_t at = site->address;
             at < site->address + size && kw_body_bounds(&planner->body, at, &start, &end);
             at = end) {
            if (way == IN_PLACE ? change_in_place(planner, site, start, end)
                : way == ALONE  ? move_alone(planner, site, start, end)
                                : move_with_neighbours(planner, site, start, end))
                return NULL;
        }
    }
    return "no room for a jump without overwriting a possible branch target";
}

static const char *disarm_data(struct kw_planner *planner, const struct kw_site *site)
{
    uint64_t available;

    /* Bytes outside the segment are there only because whole pages are mapped. */
    for (uint64_t at = site->address; at < site->address + KW_SEQUENCE_CORE; at++) {
        if (planner->options.guards && !kw_elf_at(planner->elf, at, &available)) {
            kw_add_patch(planner, at, 1);
            return NULL;
        }
    }
    uint64_t page = kw_elf_page_down(site->address);
    uint64_t last = kw_elf_page_down(site->address + KW_SEQUENCE_CORE - 1);
    for (; page <= last; page += KW_ELF_PAGE) {
        if (kw_page_is_data(planner, page)) {
            planner->data_pages[planner->data_page_count++] = page;
            return NULL;
        }
    }
    return "data that shares its page with code";
}

static bool has_text_relocations(const struct kw_elf *elf)
{
    uint64_t value;
    return kw_elf_dynamic(elf, DT_TEXTREL, &value) ||
           (kw_elf_dynamic(elf, DT_FLAGS, &value) && (value & DF_TEXTREL));
}

const char *kw_choose_remedy(struct kw_planner *planner, struct kw_site *site)
{
    if (site->kind == KW_SITE_SYSCALL)
        return change_code(planner, site);
    if (site->kind == KW_SITE_REAL && site->sequence == KW_WRFSBASE)
        return "a real WRFSBASE, which changes the thread's identity";
    if (site->kind == KW_SITE_REAL && !planner->options.guards)
        return "a real instruction, which only the monitor can guard, at load time";
    if (kw_find_patch(planner, site->address, site->address + KW_SEQUENCE_CORE) ||
        !kw_sequence_remains(planner, site->address, 1))
        return NULL; /* An earlier site's remedy covers it. */
    if (!planner->effort)
        return "the file has too many sites to analyse";
    if (site->kind == KW_SITE_UNKNOWN)
        return "neither unwind data nor symbols show whether this is code or data";
    if (has_text_relocations(planner->elf))
        return "the file has text relocations, so its code changes when it is loaded";
    return site->kind == KW_SITE_DATA ? disarm_data(planner, site) : change_code(planner, site);
}
