/* SPDX-License-Identifier: Apache-2.0 */
/* One function, decoded: where its instructions start and how control reaches them. */
#ifndef KEYWALL_INSPECT_BODY_H
#define KEYWALL_INSPECT_BODY_H

#include "sdk/inspect/decode.h"
#include "sdk/inspect/function.h"

/* One set of marks for each byte. */
enum kw_mark {
    KW_MARK_START = 1 << 0,   /* The first byte of an instruction. */
    KW_MARK_INNER = 1 << 1,   /* A later one. */
    KW_MARK_REACHED = 1 << 2, /* With START: direct branches lead here from the function's entry. */
    KW_MARK_LAST = 1 << 3,    /* With START: a call, or control never falls through. */
    KW_MARK_PINNED = 1 << 4,  /* With START: the instruction only works where it is. */
    KW_MARK_TARGET = 1 << 5,  /* One of the function's branches leads here. */
    KW_MARK_READ = 1 << 6,    /* The function reads or writes this byte as data. */
    KW_MARK_LABEL = 1 << 7,   /* The function takes this byte's address. */
};

struct kw_body {
    struct kw_function function;
    const uint8_t *bytes;
    uint8_t *marks;
    bool doubtful;       /* Some bytes that weren't reached don't decode as a compiler's would. */
    bool indirect_jumps; /* Not counting those through a RIP-relative slot, which are tail calls. */
    bool labels;         /* It takes an address within itself, other than its entry. */
};

/* The memory that kw_body_decode() needs, at an alignment of 4. */
static inline uint64_t kw_body_memory(uint64_t size)
{
    /* The marks, and a stack of branch targets: a branch takes at least two bytes. */
    return size + (size / 2 + 1) * sizeof(uint32_t);
}

/* `bytes` holds the whole function, which is smaller than 4 GiB. */
void kw_body_decode(struct kw_body *body, const struct kw_decoder *decoder,
                    const struct kw_function *function, const uint8_t *bytes, void *memory);

/* 0 outside the function. */
static inline unsigned kw_marks_at(const struct kw_body *body, uint64_t address)
{
    const struct kw_function *function = &body->function;
    return address >= function->start && address < function->end
               ? body->marks[address - function->start]
               : 0;
}

/* The union of the marks in [start, end). */
unsigned kw_marks_in(const struct kw_body *body, uint64_t start, uint64_t end);

/* The bounds of the instruction that holds `address`; false if there is none. */
bool kw_body_bounds(const struct kw_body *body, uint64_t address, uint64_t *start, uint64_t *end);

/* Decodes the instruction that holds `address`, with its operands. */
bool kw_body_instruction(const struct kw_body *body, const struct kw_decoder *decoder,
                         uint64_t address, struct kw_instruction *instruction);

#endif
