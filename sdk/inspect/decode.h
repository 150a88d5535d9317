/* SPDX-License-Identifier: Apache-2.0 */
/* A thin layer over Zydis. */
#ifndef KEYWALL_INSPECT_DECODE_H
#define KEYWALL_INSPECT_DECODE_H

#include "sdk/inspect/zydis.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* General registers, numbered as in an encoding. */
enum { KW_NO_REGISTER = -1, KW_RAX, KW_RCX, KW_RDX, KW_RBX, KW_RSP, KW_RBP, KW_RSI, KW_RDI, KW_R8 };
enum { KW_R11 = 11 };

struct kw_decoder {
    const struct kw_zydis *zydis;
    ZydisDecoder state;
};

struct kw_instruction {
    uint64_t address;
    const uint8_t *bytes;
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; /* Only from kw_decode_operands(). */
};

bool kw_decoder_init(struct kw_decoder *decoder, const struct kw_zydis *zydis);
bool kw_decode(const struct kw_decoder *decoder, const uint8_t *bytes, size_t size,
               uint64_t address, struct kw_instruction *instruction);
bool kw_decode_operands(const struct kw_decoder *decoder, const uint8_t *bytes, size_t size,
                        uint64_t address, struct kw_instruction *instruction);

/* The number of the general register that `name` is part of, or KW_NO_REGISTER. */
int kw_register_number(ZydisRegister name);

/* Whether the instruction never goes on to the next one. */
bool kw_ends_flow(const struct kw_instruction *instruction);

static inline uint64_t kw_end_of(const struct kw_instruction *instruction)
{
    return instruction->address + instruction->info.length;
}

static inline bool kw_is_direct_branch(const struct kw_instruction *instruction)
{
    return instruction->info.raw.imm[0].is_relative;
}

static inline uint64_t kw_branch_target(const struct kw_instruction *instruction)
{
    return kw_end_of(instruction) + instruction->info.raw.imm[0].value.u;
}

static inline bool kw_has_modrm(const struct kw_instruction *instruction)
{
    return instruction->info.attributes & ZYDIS_ATTRIB_HAS_MODRM;
}

static inline bool kw_is_rip_relative(const struct kw_instruction *instruction)
{
    return kw_has_modrm(instruction) && instruction->info.raw.modrm.mod == 0 &&
           instruction->info.raw.modrm.rm == 5 && instruction->info.raw.disp.size == 32;
}

static inline uint64_t kw_rip_target(const struct kw_instruction *instruction)
{
    return kw_end_of(instruction) + (uint64_t)instruction->info.raw.disp.value;
}

#endif
