/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/inspect/decode.h"

bool kw_decoder_init(struct kw_decoder *decoder, const struct kw_zydis *zydis)
{
    decoder->zydis = zydis;
    return zydis && ZYAN_SUCCESS(zydis->ZydisDecoderInit(
                        &decoder->state, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64));
}

bool kw_decode(const struct kw_decoder *decoder, const uint8_t *bytes, size_t size,
               uint64_t address, struct kw_instruction *instruction)
{
    instruction->address = address;
    instruction->bytes = bytes;
    return ZYAN_SUCCESS(decoder->zydis->ZydisDecoderDecodeInstruction(&decoder->state, NULL, bytes,
                                                                      size, &instruction->info));
}

bool kw_decode_operands(const struct kw_decoder *decoder, const uint8_t *bytes, size_t size,
                        uint64_t address, struct kw_instruction *instruction)
{
    instruction->address = address;
    instruction->bytes = bytes;
    return ZYAN_SUCCESS(decoder->zydis->ZydisDecoderDecodeFull(
        &decoder->state, bytes, size, &instruction->info, instruction->operands));
}

int kw_register_number(ZydisRegister name)
{
    /* Zydis lists AL to BL, AH to BH, SPL to R15B, then sixteen registers of each larger size. */
    if (name >= ZYDIS_REGISTER_AL && name <= ZYDIS_REGISTER_BL)
        return (int)(name - ZYDIS_REGISTER_AL);
    if (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_R15B)
        return (int)(name - ZYDIS_REGISTER_AH);
    if (name >= ZYDIS_REGISTER_AX && name <= ZYDIS_REGISTER_R15)
        return (int)(name - ZYDIS_REGISTER_AX) % 16;
    return KW_NO_REGISTER;
}

_Static_assert(ZYDIS_REGISTER_R15B - ZYDIS_REGISTER_AH == 15 &&
                   ZYDIS_REGISTER_R15 - ZYDIS_REGISTER_AX == 47,
               "kw_register_number depends on the order of Zydis's registers");

bool kw_ends_flow(const struct kw_instruction *instruction)
{
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
        return true;
    default:
        return false;
    }
}
