/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/inspect/body.h"

#include "sdk/inspect/bytes.h"

#define DECODED (KW_MARK_START | KW_MARK_INNER)

struct walk {
    struct kw_body *body;
    const struct kw_decoder *decoder;
    uint64_t size;
    uint32_t *pending; /* Offsets of branch targets still to decode. */
    size_t pending_count;
};

static bool is_pinned(const ZydisDecodedInstruction *info)
{
    /* These tell the kernel or the CPU where they are, or mark the place as a branch target. */
    return info->meta.category == ZYDIS_CATEGORY_SYSCALL ||
           info->meta.category == ZYDIS_CATEGORY_INTERRUPT ||
           info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
           info->mnemonic == ZYDIS_MNEMONIC_XBEGIN || info->mnemonic == ZYDIS_MNEMONIC_UD2 ||
           info->mnemonic == ZYDIS_MNEMONIC_ENDBR64;
}

/* Data often decodes as these, and programs hardly ever hold them. */
static bool is_implausible(const ZydisDecodedInstruction *info)
{
    return ((info->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) &&
            info->mnemonic != ZYDIS_MNEMONIC_HLT) ||
           info->meta.category == ZYDIS_CATEGORY_IO ||
           info->meta.category == ZYDIS_CATEGORY_IOSTRINGOP ||
           info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

static void note_references(struct walk *walk, const struct kw_instruction *instruction,
                            bool reached)
{
    struct kw_body *body = walk->body;
    ZydisMnemonic mnemonic = instruction->info.mnemonic;

    if (kw_is_direct_branch(instruction)) {
        uint64_t target = kw_branch_target(instruction) - body->function.start;
        if (target >= walk->size)
            return;
        body->marks[target] |= KW_MARK_TARGET;
        if (reached)
            walk->pending[walk->pending_count++] = (uint32_t)target;
    } else if (kw_is_rip_relative(instruction)) {
        uint64_t target = kw_rip_target(instruction) - body->function.start;
        if (target >= walk->size)
            return;
        if (mnemonic != ZYDIS_MNEMONIC_LEA) {
            body->marks[target] |= KW_MARK_READ;
        } else if (target) {
            body->marks[target] |= KW_MARK_LABEL;
            body->labels = true;
        }
    } else if (mnemonic == ZYDIS_MNEMONIC_JMP) {
        body->indirect_jumps = true;
    }
}

/* Decodes from `at` until control leaves or meets decoded bytes. Returns where it stopped. */
static uint64_t decode_run(struct walk *walk, uint64_t at, bool reached)
{
    struct kw_body *body = walk->body;
    struct kw_instruction instruction;
    const ZydisDecodedInstruction *info = &instruction.info;

    while (at < walk->size && !(body->marks[at] & DECODED)) {
        uint64_t address = body->function.start + at;
        if (!kw_decode(walk->decoder, body->bytes + at, walk->size - at, address, &instruction) ||
            (kw_marks_in(body, address, kw_end_of(&instruction)) & DECODED)) {
            body->doubtful = true;
            return at + 1;
        }
        bool ends = kw_ends_flow(&instruction);
        body->marks[at] |= KW_MARK_START | (reached ? KW_MARK_REACHED : 0) |
                           (ends || info->mnemonic == ZYDIS_MNEMONIC_CALL ? KW_MARK_LAST : 0) |
                           (is_pinned(info) ? KW_MARK_PINNED : 0);
        for (size_t i = 1; i < info->length; i++)
            body->marks[at + i] |= KW_MARK_INNER;
        body->doubtful |= !reached && is_implausible(info);
        note_references(walk, &instruction, reached);
        at += info->length;
        if (ends)
            break;
    }
    return at;
}

void kw_body_decode(struct kw_body *body, const struct kw_decoder *decoder,
                    const struct kw_function *function, const uint8_t *bytes, void *memory)
{
    uint64_t size = function->end - function->start;
    struct walk walk = {.body = body, .decoder = decoder, .size = size, .pending = memory};

    *body = (struct kw_body){.function = *function,
                             .bytes = bytes,
                             .marks = (uint8_t *)memory + kw_body_memory(size) - size};
    kw_fill(body->marks, 0, size);

    decode_run(&walk, 0, true);
    while (walk.pending_count)
        decode_run(&walk, walk.pending[--walk.pending_count], true);

    /* What is left is padding, switch cases, landing pads and cold blocks; or else data. */
    for (uint64_t at = 0; at < size;)
        at = body->marks[at] & DECODED ? at + 1 : decode_run(&walk, at, false);

    /* A branch may skip a LOCK prefix. One into any other instruction means a wrong decoding. */
    for (uint64_t at = 1; at < size; at++)
        if ((body->marks[at] & KW_MARK_TARGET) && (body->marks[at] & KW_MARK_INNER) &&
            bytes[at - 1] != 0xf0)
            body->doubtful = true;
}

unsigned kw_marks_in(const struct kw_body *body, uint64_t start, uint64_t end)
{
    unsigned marks = 0;
    for (uint64_t at = start; at < end; at++)
        marks |= kw_marks_at(body, at);
    return marks;
}

bool kw_body_bounds(const struct kw_body *body, uint64_t address, uint64_t *start, uint64_t *end)
{
    if (!(kw_marks_at(body, address) & DECODED))
        return false;
    for (*start = address; kw_marks_at(body, *start) & KW_MARK_INNER;)
        --*start;
    for (*end = address + 1; kw_marks_at(body, *end) & KW_MARK_INNER;)
        ++*end;
    return true;
}

bool kw_body_instruction(const struct kw_body *body, const struct kw_decoder *decoder,
                         uint64_t address, struct kw_instruction *instruction)
{
    uint64_t start, end;
    return kw_body_bounds(body, address, &start, &end) &&
           kw_decode_operands(decoder, body->bytes + (start - body->function.start), end - start,
                              start, instruction);
}
