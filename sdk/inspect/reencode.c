/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/inspect/reencode.h"

#include "sdk/inspect/bytes.h"

enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1 };

/* What the rewritten instruction needs to know about its surroundings. */
struct frame {
    struct kw_emitter *out;
    const struct kw_instruction *instruction;
    const ZydisDecodedOperand *memory;
    int base;           /* Holds the operand's base and most of its displacement. */
    int value;          /* Holds the immediate. */
    uint64_t remainder; /* The rest of the displacement. */
};

/* Taking one of these from a displacement changes all its bytes. */
static uint64_t remainder_of(unsigned variant)
{
    static const int32_t remainders[KW_VARIANTS] = {0, 0x02020202, -0x03030303, 0x11111111};
    return (uint64_t)(int64_t)remainders[variant];
}

const ZydisDecodedOperand *kw_memory_operand(const struct kw_instruction *instruction)
{
    for (size_t i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
            return operand;
    }
    return NULL;
}

/* The operand's base and displacement. Zydis has already scaled an EVEX displacement. */
static struct kw_address base_of(const struct kw_instruction *instruction,
                                 const ZydisDecodedOperand *memory, unsigned depth)
{
    if (kw_is_rip_relative(instruction))
        return kw_absolute(kw_rip_target(instruction));
    int base = kw_register_number(memory->mem.base);
    return kw_based(base, (uint64_t)memory->mem.disp.value + (base == KW_RSP ? depth : 0));
}

void kw_emit_operand_address(struct kw_emitter *emitter, const struct kw_instruction *instruction,
                             int reg, unsigned depth, unsigned variant)
{
    const ZydisDecodedOperand *memory = kw_memory_operand(instruction);

    if (!memory || instruction->info.address_width != 64 ||
        (instruction->info.attributes &
         (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS))) {
        emitter->failed = true;
        return;
    }
    struct kw_address address = base_of(instruction, memory, depth);
    address.index = kw_register_number(memory->mem.index);
    address.scale = instruction->info.raw.sib.scale;
    address.displacement -= remainder_of(variant);
    kw_emit_lea(emitter, reg, address);
    if (variant)
        kw_emit_lea(emitter, reg, kw_based(reg, remainder_of(variant)));
}

static unsigned register_bit(ZydisRegister name)
{
    int number = kw_register_number(name);
    return number == KW_NO_REGISTER ? 0 : 1U << number;
}

/* The registers that are operands, hidden ones too; with `addresses`, also those in addresses. */
static unsigned used_registers(const struct kw_instruction *instruction, bool addresses)
{
    unsigned used = 0;

    for (size_t i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            used |= register_bit(operand->reg.value);
        else if (addresses && operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            used |= register_bit(operand->mem.base) | register_bit(operand->mem.index);
    }
    return used;
}

/* Takes a free register among the low or the high eight. RSP and R12 would need a SIB byte. */
static int take_register(struct kw_emitter *emitter, unsigned *used, bool high)
{
    int first = high ? KW_R8 : KW_RAX;

    for (int reg = first; reg < first + 8; reg++) {
        if ((reg & 7) != KW_RSP && !(*used & 1U << reg)) {
            *used |= 1U << reg;
            return reg;
        }
    }
    emitter->failed = true;
    return first;
}

/* The prefix bit that extends the base. A new base from the same half leaves the prefix as it is.
 */
static bool has_high_base(const ZydisDecodedInstruction *info)
{
    switch (info->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return !info->raw.vex.B;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return !info->raw.evex.B;
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return !info->raw.xop.B;
    default:
        return info->raw.rex.B;
    }
}

/* The ModRM byte and what follows it, for the instruction's own r/m operand. */
static void emit_operand(const struct frame *frame, unsigned reg)
{
    const ZydisDecodedInstruction *info = &frame->instruction->info;

    if (!frame->memory) {
        /* With no ModRM byte, the register is in the opcode or is the accumulator. */
        int rm = kw_has_modrm(frame->instruction)
                     ? info->raw.modrm.rm
                     : kw_register_number(frame->instruction->operands[0].reg.value);
        KW_EMIT(frame->out, kw_modrm(3, reg, (unsigned)rm));
        return;
    }
    if (info->attributes & ZYDIS_ATTRIB_HAS_SIB)
        KW_EMIT(frame->out, kw_modrm(2, reg, KW_RSP),
                kw_modrm(info->raw.sib.scale, info->raw.sib.index, (unsigned)frame->base));
    else
        KW_EMIT(frame->out, kw_modrm(2, reg, (unsigned)frame->base));
    kw_emit_signed32(frame->out, frame->remainder);
}

static void emit_with_new_base(const struct frame *frame)
{
    const struct kw_instruction *instruction = frame->instruction;
    const ZydisDecodedInstruction *info = &instruction->info;
    size_t start = frame->out->size;
    size_t tail = info->raw.modrm.offset + 1U + !!(info->attributes & ZYDIS_ATTRIB_HAS_SIB) +
                  info->raw.disp.size / 8U;

    kw_emit(frame->out, instruction->bytes, info->raw.modrm.offset);
    emit_operand(frame, info->raw.modrm.reg);
    kw_emit(frame->out, instruction->bytes + tail, info->length - tail);
    frame->out->failed |= frame->out->size - start > ZYDIS_MAX_INSTRUCTION_LENGTH;
}

/* The instruction's prefixes, but with a REX of this width that suits a low register in `reg`. */
static void emit_prefixes(const struct frame *frame, bool wide)
{
    const ZydisDecodedInstruction *info = &frame->instruction->info;
    bool has_rm = kw_has_modrm(frame->instruction) || (info->opcode & 0xf8) == 0xb8;

    for (size_t i = 0; i < info->raw.prefix_count; i++)
        if ((frame->instruction->bytes[i] & 0xf0) != REX)
            kw_emit(frame->out, frame->instruction->bytes + i, 1);
    KW_EMIT(frame->out, (uint8_t)(REX | (wide ? REX_W : 0) | (info->raw.rex.X ? REX_X : 0) |
                                  (has_rm && info->raw.rex.B ? REX_B : 0)));
}

/* The opcode of the form `OP %reg, r/m` for one with a 32- or 64-bit immediate; else 0. */
static uint8_t register_form(const ZydisDecodedInstruction *info)
{
    if (info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
        info->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT || info->raw.imm[0].size < 32)
        return 0;
    if (info->mnemonic == ZYDIS_MNEMONIC_MOV)
        return 0x89;
    if (info->mnemonic == ZYDIS_MNEMONIC_TEST)
        return 0x85;
    if (info->mnemonic == ZYDIS_MNEMONIC_IMUL)
        return 0xaf; /* After 0F, and with the register as its destination. */
    /* ADD, OR, ADC, SBB, AND, SUB, XOR and CMP: on any operand, then on the accumulator. */
    if (info->opcode == 0x81)
        return (uint8_t)(info->raw.modrm.reg << 3 | 1);
    return (info->opcode & 0xc7) == 0x05 ? (uint8_t)(info->opcode - 4) : 0;
}

static void emit_with_register_value(const struct frame *frame)
{
    const ZydisDecodedInstruction *info = &frame->instruction->info;
    bool wide = info->operand_width == 64, multiplies = info->mnemonic == ZYDIS_MNEMONIC_IMUL;

    kw_emit_constant(frame->out, frame->value, info->raw.imm[0].value.u);
    emit_prefixes(frame, wide);
    if (multiplies)
        KW_EMIT(frame->out, 0x0f);
    KW_EMIT(frame->out, register_form(info));
    emit_operand(frame, (unsigned)frame->value);
    if (multiplies) /* mov %value, %destination */
        KW_EMIT(frame->out, (uint8_t)(REX | (wide ? REX_W : 0) | (info->raw.rex.R ? REX_B : 0)),
                0x89, kw_modrm(3, (unsigned)frame->value, info->raw.modrm.reg));
}

/* MOV between the accumulator and a 64-bit address: opcodes A0 to A3. */
static bool has_absolute_address(const ZydisDecodedInstruction *info)
{
    return info->mnemonic == ZYDIS_MNEMONIC_MOV && info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT &&
           (info->opcode & 0xfc) == 0xa0;
}

static void emit_with_register_address(const struct frame *frame)
{
    const ZydisDecodedInstruction *info = &frame->instruction->info;

    kw_emit_constant(frame->out, frame->value, (uint64_t)info->raw.disp.value);
    emit_prefixes(frame, info->raw.rex.W);
    KW_EMIT(frame->out, (uint8_t)(0x88 | ((info->opcode & 3) ^ 2)),
            kw_modrm(1, KW_RAX, (unsigned)frame->value), 0);
}

/* For PUSH, JMP and CALL: copies the operand to `slot` bytes above the stack pointer. */
static void emit_operand_to_stack(const struct frame *frame, unsigned slot)
{
    const ZydisDecodedInstruction *info = &frame->instruction->info;

    frame->out->failed |= info->operand_width != 64 || (!frame->memory && !info->raw.imm[0].size);
    if (frame->memory) {
        emit_prefixes(frame, true);
        KW_EMIT(frame->out, 0x8b);
        emit_operand(frame, (unsigned)frame->value);
    } else {
        kw_emit_constant(frame->out, frame->value, info->raw.imm[0].value.u);
    }
    kw_emit_store(frame->out, frame->value, kw_based(KW_RSP, slot));
}

void kw_reencode(struct kw_emitter *emitter, const struct kw_instruction *instruction,
                 unsigned variant)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    bool calls = info->mnemonic == ZYDIS_MNEMONIC_CALL;
    bool jumps = calls || info->mnemonic == ZYDIS_MNEMONIC_JMP;
    bool pushes = info->mnemonic == ZYDIS_MNEMONIC_PUSH;
    unsigned used = used_registers(instruction, true);
    struct frame frame = {.out = emitter,
                          .instruction = instruction,
                          .memory = kw_memory_operand(instruction),
                          .remainder = remainder_of(variant)};

    frame.base = take_register(emitter, &used, has_high_base(info));
    frame.value = take_register(emitter, &used, false);

    /* From the program's stack pointer down: the red zone, a slot, and the two registers. */
    unsigned depth = KW_RED_ZONE + 3 * KW_WORD;
    kw_emit_adjust_stack(emitter, -(KW_RED_ZONE + KW_WORD));
    kw_emit_push(emitter, frame.base);
    kw_emit_push(emitter, frame.value);
    if (frame.memory) {
        struct kw_address base = base_of(instruction, frame.memory, depth + (calls ? KW_WORD : 0));
        base.displacement -= frame.remainder;
        kw_emit_lea(emitter, frame.base, base);
    }

    /* Anything else that has the stack pointer as an operand would see ours. */
    emitter->failed |= !jumps && !pushes && (used_registers(instruction, false) & 1U << KW_RSP);
    if (jumps || pushes)
        emit_operand_to_stack(&frame, jumps ? 2 * KW_WORD : depth - KW_WORD);
    else if (register_form(info))
        emit_with_register_value(&frame);
    else if (has_absolute_address(info))
        emit_with_register_address(&frame);
    else if (frame.memory)
        emit_with_new_base(&frame);
    else
        emitter->failed = true;

    KW_EMIT(emitter, 0x90); /* An immediate's last bytes can start nothing with a NOP. */
    kw_emit_pop(emitter, frame.value);
    kw_emit_pop(emitter, frame.base);
    if (jumps)
        KW_EMIT(emitter, 0xc2, KW_RED_ZONE, 0); /* ret $128: to the slot's target. */
    else
        kw_emit_adjust_stack(emitter, pushes ? KW_RED_ZONE : KW_RED_ZONE + KW_WORD);
}
