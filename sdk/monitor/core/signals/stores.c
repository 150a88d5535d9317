/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/signals/stores.h"

#include "sdk/inspect/decode.h"
#include "sdk/monitor/core/code/decoder.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/lookup/runtimes.h"
#include "sdk/monitor/memory/pku.h"

#define LONGEST_INSTRUCTION 15
#define DIRECTION_FLAG 0x400UL

static bool add_register(const struct kw_frame *frame, ZydisRegister name, size_t scale,
                         uintptr_t *sum)
{
    static const uint8_t places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                     REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15};
    if (name < ZYDIS_REGISTER_RAX || name > ZYDIS_REGISTER_R15)
        return name == ZYDIS_REGISTER_NONE;
    *sum += kw_register(frame, places[name - ZYDIS_REGISTER_RAX]) * scale;
    return true;
}

/* These write more than their operand says. */
static bool is_irregular(const ZydisDecodedInstruction *info)
{
    return info->meta.category == ZYDIS_CATEGORY_XSAVE ||
           info->meta.category == ZYDIS_CATEGORY_XSAVEOPT;
}

struct kw_store kw_store_of(const struct kw_frame *frame)
{
    uintptr_t code = kw_register(frame, REG_RIP);
    struct kw_store store = {{(uintptr_t)frame->info.si_addr, 1}, false, 0, false};
    size_t size = kw_min(LONGEST_INSTRUCTION, kw_page_up(code + 1) - code);
    struct kw_decoder decoder;
    struct kw_instruction instruction;
    if (size < LONGEST_INSTRUCTION && kw_readable(code + size))
        size = LONGEST_INSTRUCTION;
    if (!kw_decoder_init(&decoder, &kw_decoder) ||
        !kw_decode_operands(&decoder, (const uint8_t *)code, size, code, &instruction))
        return store;

    const ZydisDecodedInstruction *info = &instruction.info;
    for (size_t i = 0; i < info->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction.operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        struct kw_range bytes = {(uintptr_t)operand->mem.disp.value, operand->size / 8};
        if (operand->mem.base == ZYDIS_REGISTER_RIP)
            bytes.start += kw_end_of(&instruction);
        else if (!add_register(frame, operand->mem.base, 1, &bytes.start))
            return store;
        if (!add_register(frame, operand->mem.index, operand->mem.scale, &bytes.start) ||
            !kw_contains(bytes, store.bytes.start) || is_irregular(info))
            return store;
        store = (struct kw_store){bytes, true, 0, false};
        if (!(info->attributes & ZYDIS_ATTRIB_HAS_REP) ||
            (kw_register(frame, REG_EFL) & DIRECTION_FLAG))
            return store;
        size_t rounds = kw_max((kw_page_up(bytes.start + 1) - bytes.start) / bytes.size, 1);
        store.round_size = bytes.size;
        store.bytes.size *= kw_min(rounds, kw_register(frame, REG_RCX));
        store.is_copy = (info->opcode | 1) == 0xa5;
        return store;
    }
    return store;
}

static bool may_read(const struct kw_domain *domain, struct kw_range bytes)
{
    return (kw_in_arena(domain, bytes) || kw_is_outside(bytes)) && kw_readable(bytes.start) &&
           kw_readable(kw_end(bytes) - 1);
}

bool kw_store_repeated(struct kw_frame *frame, const struct kw_store *store,
                       const struct kw_domain *domain)
{
    struct kw_range to = store->bytes;
    struct kw_range from = {kw_register(frame, REG_RSI), to.size};
    uint64_t value = kw_register(frame, REG_RAX);
    if (!store->round_size || !kw_is_outside(to) || !kw_pku_is_writable(to) ||
        (store->is_copy && (!may_read(domain, from) || kw_overlaps(from, to))))
        return false;
    for (size_t i = 0; i < to.size; i++) {
        ((volatile uint8_t *)to.start)[i] = store->is_copy
                                                ? ((const uint8_t *)from.start)[i]
                                                : (uint8_t)(value >> i % store->round_size * 8);
    }
    kw_set_register(frame, REG_RDI, kw_end(to));
    kw_set_register(frame, REG_RSI, store->is_copy ? kw_end(from) : from.start);
    kw_set_register(frame, REG_RCX, kw_register(frame, REG_RCX) - to.size / store->round_size);
    return true;
}
