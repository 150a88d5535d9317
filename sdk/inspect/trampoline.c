/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Writes each move's trampoline and the jump to it. New displacements can hold new sequences, so
 * everything is generated, scanned, and generated again a little differently if need be.
 */
#include "sdk/inspect/bytes.h"
#include "sdk/inspect/planner.h"
#include "sdk/inspect/reencode.h"

enum {
    /* More than any one instruction grows to. */
    INSTRUCTION_BOUND = 112,
    /* Sliding a trampoline changes its displacements: their low byte first, then the next. */
    SHORT_SLIDES = 16,
    LONG_SLIDE = 256 + INSTRUCTION_BOUND,
    MOVE_BOUND = LONG_SLIDE + SHORT_SLIDES + KW_JUMP_SIZE,
};

struct context {
    struct kw_planner *planner;
    struct kw_emitter out;
    uint64_t table;
    const struct kw_move *move;
    bool called; /* The move is a lone call, and its patch a call too: the return address is set. */
};

#define SLOT(context, name) ((context)->table + offsetof(struct kw_guard_table, name))

static void emit_guard_call(struct kw_emitter *out, uint64_t slot)
{
    KW_EMIT(out, 0xff, 0x15); /* call *slot(%rip) */
    kw_emit_relative(out, slot, 0);
}

static void emit_guard_jump(struct kw_emitter *out, uint64_t slot)
{
    KW_EMIT(out, 0xff, 0x25); /* jmp *slot(%rip) */
    kw_emit_relative(out, slot, 0);
}

static void emit_guarded(struct context *context, const struct kw_instruction *instruction,
                         unsigned variant)
{
    struct kw_emitter *out = &context->out;
    ZydisMnemonic mnemonic = instruction->info.mnemonic;

    out->failed |= !context->planner->options.guards;
    kw_emit_adjust_stack(out, -KW_RED_ZONE);
    if (mnemonic == ZYDIS_MNEMONIC_WRPKRU) {
        emit_guard_call(out, SLOT(context, wrpkru));
    } else {
        kw_emit_push(out, KW_RDI);
        kw_emit_operand_address(out, instruction, KW_RDI, KW_RED_ZONE + KW_WORD, variant);
        emit_guard_call(out, mnemonic == ZYDIS_MNEMONIC_XRSTOR ? SLOT(context, xrstor)
                                                               : SLOT(context, xrstor64));
        kw_emit_pop(out, KW_RDI);
    }
    kw_emit_adjust_stack(out, KW_RED_ZONE);
}

static void emit_diversion(struct context *context, const struct kw_instruction *instruction)
{
    enum { LEA_AND_JUMP_SIZE = 7 + 6 };
    struct kw_emitter *out = &context->out;
    bool last = kw_end_of(instruction) == context->move->end;

    kw_emit_lea(out, KW_RCX,
                kw_absolute(last ? context->move->end : kw_here(out) + LEA_AND_JUMP_SIZE));
    emit_guard_jump(out, SLOT(context, syscall));
}

/* The callee, and so any unwinder, sees the address after the original call. */
static void emit_return_address(struct kw_emitter *out, uint64_t address)
{
    kw_emit_push(out, KW_RAX);
    kw_emit_lea(out, KW_RAX, kw_absolute(address));
    KW_EMIT(out, 0x48, 0x87, 0x04, 0x24); /* xchg %rax,(%rsp) */
}

static void emit_direct_branch(struct kw_emitter *out, const struct kw_instruction *instruction)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    uint64_t target = kw_branch_target(instruction);

    if (info->mnemonic == ZYDIS_MNEMONIC_JMP || info->mnemonic == ZYDIS_MNEMONIC_CALL) {
        kw_emit_jump(out, target);
    } else if ((info->opcode & 0xfc) == 0xe0) {
        /* LOOP and JRCXZ have no long form: branch over a short jump, to a long one. */
        kw_emit(out, instruction->bytes, info->length - 1U);
        KW_EMIT(out, KW_SHORT_JUMP_SIZE, 0xeb, KW_JUMP_SIZE);
        kw_emit_jump(out, target);
    } else {
        KW_EMIT(out, 0x0f, (uint8_t)(0x80 | (info->opcode & 0x0f)));
        kw_emit_relative(out, target, 0);
    }
}

/* The same bytes, but for a RIP-relative displacement; an indirect call becomes a jump. */
static void emit_copy(struct kw_emitter *out, const struct kw_instruction *instruction)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    size_t start = out->size;

    if (kw_is_rip_relative(instruction)) {
        size_t tail = info->raw.disp.offset + 4U;
        kw_emit(out, instruction->bytes, info->raw.disp.offset);
        kw_emit_relative(out, kw_rip_target(instruction), info->length - tail);
        kw_emit(out, instruction->bytes + tail, info->length - tail);
    } else {
        kw_emit(out, instruction->bytes, info->length);
    }
    if (info->mnemonic == ZYDIS_MNEMONIC_CALL && !out->failed)
        out->bytes[start + info->raw.modrm.offset] =
            kw_modrm(info->raw.modrm.mod, 4, info->raw.modrm.rm);
}

/* Form 0 is the instruction much as it was; the later ones are kw_reencode()'s variants. */
static void emit_form(struct context *context, const struct kw_instruction *instruction,
                      unsigned form)
{
    struct kw_emitter *out = &context->out;
    const ZydisDecodedOperand *operand = &instruction->operands[0];
    unsigned variant = form ? form - 1 : 0;

    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_WRPKRU:
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64:
        emit_guarded(context, instruction, variant);
        return;
    case ZYDIS_MNEMONIC_SYSCALL:
        emit_diversion(context, instruction);
        return;
    case ZYDIS_MNEMONIC_CALL:
        if (!context->called)
            emit_return_address(out, kw_end_of(instruction));
        /* The return address has moved the stack, and overwritten the word below it. */
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            kw_register_number(operand->mem.base) == KW_RSP)
            out->failed |= !form || operand->mem.disp.value < 0;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            out->failed |= operand->reg.value == ZYDIS_REGISTER_RSP;
        break;
    default:
        break;
    }
    if (kw_is_direct_branch(instruction))
        emit_direct_branch(out, instruction);
    else if (form)
        kw_reencode(out, instruction, variant);
    else
        emit_copy(out, instruction);
}

static bool emit_instruction(struct context *context, const struct kw_instruction *instruction)
{
    struct kw_emitter *out = &context->out;
    size_t start = out->size;

    for (unsigned form = 0; form <= KW_VARIANTS; form++) {
        /* A NOP parts the instruction from the one before, and changes its displacement. */
        for (unsigned nops = 0; nops <= 1; nops++) {
            kw_emit_rewind(out, start);
            if (nops)
                KW_EMIT(out, KW_NOP);
            emit_form(context, instruction, form);
            if (kw_emitted_cleanly(out, start))
                return true;
        }
    }
    return false;
}

static bool emit_trampoline(struct context *context)
{
    const struct kw_move *move = context->move;
    struct kw_instruction instruction;
    uint64_t available;
    const uint8_t *bytes = kw_elf_at(context->planner->elf, move->start, &available);
    size_t start = context->out.size;

    if (move->wraps) {
        kw_emit_lea(&context->out, KW_R11, kw_absolute(move->end));
        emit_guard_jump(&context->out, SLOT(context, cancellable));
        return kw_emitted_cleanly(&context->out, start);
    }
    for (uint64_t at = move->start; at < move->end; at = kw_end_of(&instruction)) {
        if (!kw_decode_operands(&context->planner->decoder, bytes + (at - move->start),
                                move->end - at, at, &instruction))
            return false;
        context->called = instruction.info.mnemonic == ZYDIS_MNEMONIC_CALL &&
                          move->instruction_count == 1 && !move->island;
        if (!emit_instruction(context, &instruction))
            return false;
    }
    kw_emit_jump(&context->out, move->end);
    return kw_emitted_cleanly(&context->out, start);
}

static struct kw_emitter patch_emitter(const struct kw_planner *planner, uint64_t address)
{
    struct kw_patch *patch = kw_find_patch(planner, address, address + 1);
    return (struct kw_emitter){.bytes = patch->bytes, .capacity = patch->size, .address = address};
}

static bool patch_is_clean(const struct kw_planner *planner, const struct kw_emitter *patch)
{
    return !patch->failed && !kw_sequence_remains(planner, patch->address, patch->capacity);
}

static bool write_patches(const struct context *context, uint64_t trampoline)
{
    const struct kw_move *move = context->move;
    struct kw_emitter patch = patch_emitter(context->planner, move->start);

    if (context->called) {
        /* A call that ends where the original did also keeps the CPU's return predictor right. */
        while (patch.size + KW_JUMP_SIZE < patch.capacity)
            KW_EMIT(&patch, KW_NOP);
        KW_EMIT(&patch, 0xe8);
        kw_emit_relative(&patch, trampoline, 0);
        return patch_is_clean(context->planner, &patch);
    }
    if (move->island) {
        KW_EMIT(&patch, 0xeb, (uint8_t)(move->island - move->start - KW_SHORT_JUMP_SIZE));
        if (!patch_is_clean(context->planner, &patch))
            return false;
        patch = patch_emitter(context->planner, move->island);
    }
    kw_emit_jump(&patch, trampoline);
    return patch_is_clean(context->planner, &patch);
}

static bool write_move(struct context *context)
{
    struct kw_emitter *out = &context->out;
    size_t start = out->size;

    for (unsigned attempt = 0; attempt < 2 * SHORT_SLIDES; attempt++) {
        unsigned slide = attempt % SHORT_SLIDES + (attempt < SHORT_SLIDES ? 0 : LONG_SLIDE);
        kw_emit_rewind(out, start);
        while (slide--)
            KW_EMIT(out, KW_INT3);
        uint64_t trampoline = kw_here(out);
        if (emit_trampoline(context) && write_patches(context, trampoline))
            return true;
    }
    kw_emit_rewind(out, start);
    return false;
}

size_t kw_trampoline_bound(const struct kw_planner *planner)
{
    size_t bound = 0;

    for (size_t i = 0; i < planner->move_count; i++)
        bound += MOVE_BOUND + planner->moves[i].instruction_count * INSTRUCTION_BOUND;
    return bound ? bound + 2 : 0; /* An INT3 at each end. */
}

size_t kw_write_trampolines(struct kw_planner *planner, uint8_t *bytes, size_t capacity,
                            uint64_t address, uint64_t table)
{
    struct context context = {
        .planner = planner,
        .out = {.bytes = bytes, .capacity = capacity - 1, .address = address},
        .table = table,
    };

    KW_EMIT(&context.out, KW_INT3);
    for (size_t i = 0; i < planner->move_count; i++) {
        context.move = &planner->moves[i];
        if (!write_move(&context))
            context.move->site->refusal = "no equivalent instructions without a sequence are known";
    }
    context.out.capacity = capacity;
    KW_EMIT(&context.out, KW_INT3);
    return context.out.size;
}
