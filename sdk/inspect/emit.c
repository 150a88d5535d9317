/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/inspect/emit.h"

#include "sdk/inspect/bytes.h"
#include "sdk/inspect/scan.h"

void kw_emit(struct kw_emitter *emitter, const void *bytes, size_t size)
{
    if (size > emitter->capacity - emitter->size) {
        emitter->failed = true;
        return;
    }
    kw_copy(emitter->bytes + emitter->size, bytes, size);
    emitter->size += size;
}

void kw_emit_signed32(struct kw_emitter *emitter, uint64_t value)
{
    uint32_t low = (uint32_t)value;
    emitter->failed |= !kw_fits_signed32(value);
    kw_emit(emitter, &low, sizeof low);
}

void kw_emit_relative(struct kw_emitter *emitter, uint64_t target, size_t trailing)
{
    kw_emit_signed32(emitter, target - (kw_here(emitter) + 4 + trailing));
}

void kw_emit_jump(struct kw_emitter *emitter, uint64_t target)
{
    KW_EMIT(emitter, 0xe9);
    kw_emit_relative(emitter, target, 0);
}

static void emit_with_register(struct kw_emitter *emitter, uint8_t opcode, int reg)
{
    if (reg >= KW_R8)
        KW_EMIT(emitter, 0x41);
    KW_EMIT(emitter, (uint8_t)(opcode | (reg & 7)));
}

void kw_emit_push(struct kw_emitter *emitter, int reg)
{
    emit_with_register(emitter, 0x50, reg);
}

void kw_emit_pop(struct kw_emitter *emitter, int reg)
{
    emit_with_register(emitter, 0x58, reg);
}

static uint8_t wide_rex(int reg, int index, int base)
{
    return (uint8_t)(0x48 | (reg >= KW_R8) << 2 | (index >= KW_R8) << 1 | (base >= KW_R8));
}

static void emit_with_memory(struct kw_emitter *emitter, uint8_t opcode, int reg,
                             struct kw_address address)
{
    enum { HAS_SIB = 4, NO_INDEX = 4, NO_BASE = 5 };
    bool based = address.base != KW_NO_REGISTER;

    KW_EMIT(emitter, wide_rex(reg, address.index, address.base), opcode);
    if (address.rip_relative) {
        KW_EMIT(emitter, kw_modrm(0, (unsigned)reg, NO_BASE));
        kw_emit_relative(emitter, address.displacement, 0);
        return;
    }
    KW_EMIT(emitter, kw_modrm(based ? 2 : 0, (unsigned)reg, HAS_SIB),
            kw_modrm(address.scale,
                     address.index == KW_NO_REGISTER ? NO_INDEX : (unsigned)address.index,
                     based ? (unsigned)address.base : NO_BASE));
    kw_emit_signed32(emitter, address.displacement);
}

void kw_emit_lea(struct kw_emitter *emitter, int reg, struct kw_address address)
{
    emit_with_memory(emitter, 0x8d, reg, address);
}

void kw_emit_store(struct kw_emitter *emitter, int reg, struct kw_address address)
{
    emit_with_memory(emitter, 0x89, reg, address);
}

void kw_emit_adjust_stack(struct kw_emitter *emitter, int bytes)
{
    kw_emit_lea(emitter, KW_RSP, kw_based(KW_RSP, (uint64_t)(int64_t)bytes));
}

void kw_emit_constant(struct kw_emitter *emitter, int reg, uint64_t value)
{
    enum { INVERTED = 1, SWAPPED = 2, FORMS = 4 };
    uint8_t rex = wide_rex(0, 0, reg);
    size_t start = emitter->size;

    for (unsigned form = 0; form < FORMS && !emitter->failed; form++) {
        uint64_t stored = form & INVERTED ? ~value : value;
        if (form & SWAPPED)
            stored = __builtin_bswap64(stored);
        emitter->size = start;
        KW_EMIT(emitter, rex, (uint8_t)(0xb8 | (reg & 7))); /* movabs */
        kw_emit(emitter, &stored, sizeof stored);
        if (form & INVERTED)
            KW_EMIT(emitter, rex, 0xf7, kw_modrm(3, 2, (unsigned)reg)); /* not */
        if (form & SWAPPED)
            KW_EMIT(emitter, rex, 0x0f, (uint8_t)(0xc8 | (reg & 7))); /* bswap */
        KW_EMIT(emitter, 0x90); /* The constant's last bytes can start nothing with a NOP. */
        if (kw_emitted_cleanly(emitter, start))
            return;
    }
}

bool kw_emitted_cleanly(const struct kw_emitter *emitter, size_t start)
{
    struct kw_hit hit;
    return !emitter->failed && !kw_scan(KW_SCANNER_PORTABLE, emitter->bytes, emitter->size,
                                        start - kw_min(start, KW_SEQUENCE_CORE - 1), &hit);
}

void kw_emit_rewind(struct kw_emitter *emitter, size_t start)
{
    emitter->size = start;
    emitter->failed = false;
}
