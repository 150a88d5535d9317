/* SPDX-License-Identifier: Apache-2.0 */
/* Assembles the few instructions that trampolines are made of. None of them changes the flags. */
#ifndef KEYWALL_INSPECT_EMIT_H
#define KEYWALL_INSPECT_EMIT_H

#include "sdk/inspect/decode.h"

enum { KW_RED_ZONE = 128, KW_WORD = 8 };

/* A write that doesn't fit, or a displacement that doesn't reach, sets `failed`. */
struct kw_emitter {
    uint8_t *bytes;
    size_t size, capacity;
    uint64_t address; /* Of bytes[0]. */
    bool failed;
};

/* base + index * 2^scale + displacement. With `rip_relative`, the displacement is the address. */
struct kw_address {
    int base, index;
    unsigned scale;
    uint64_t displacement;
    bool rip_relative;
};

#define KW_EMIT(emitter, ...)                                                                      \
    kw_emit(emitter, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline uint64_t kw_here(const struct kw_emitter *emitter)
{
    return emitter->address + emitter->size;
}

static inline uint8_t kw_modrm(unsigned mod, unsigned reg, unsigned rm)
{
    return (uint8_t)(mod << 6 | (reg & 7) << 3 | (rm & 7));
}

static inline struct kw_address kw_based(int base, uint64_t displacement)
{
    return (struct kw_address){.base = base, .index = KW_NO_REGISTER, .displacement = displacement};
}

static inline struct kw_address kw_absolute(uint64_t address)
{
    return (struct kw_address){KW_NO_REGISTER, KW_NO_REGISTER, 0, address, true};
}

void kw_emit(struct kw_emitter *emitter, const void *bytes, size_t size);
void kw_emit_signed32(struct kw_emitter *emitter, uint64_t value);
/* A displacement to `target`, in an instruction that has `trailing` more bytes after it. */
void kw_emit_relative(struct kw_emitter *emitter, uint64_t target, size_t trailing);
void kw_emit_jump(struct kw_emitter *emitter, uint64_t target);
void kw_emit_push(struct kw_emitter *emitter, int reg);
void kw_emit_pop(struct kw_emitter *emitter, int reg);
void kw_emit_lea(struct kw_emitter *emitter, int reg, struct kw_address address);
void kw_emit_store(struct kw_emitter *emitter, int reg, struct kw_address address);
void kw_emit_adjust_stack(struct kw_emitter *emitter, int bytes);
/* Loads a constant in a form that holds no sequence. */
void kw_emit_constant(struct kw_emitter *emitter, int reg, uint64_t value);

/* Whether all went well, and no sequence ends in what was emitted from `start` on. */
bool kw_emitted_cleanly(const struct kw_emitter *emitter, size_t start);
/* Forgets what was emitted from `start` on, and any failure. */
void kw_emit_rewind(struct kw_emitter *emitter, size_t start);

#endif
