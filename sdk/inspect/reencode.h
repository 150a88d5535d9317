/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Rewrites one instruction whose own bytes hold a sequence, by moving its address or its immediate
 * into registers. These are saved below the red zone, and the flags come out as the original's.
 */
#ifndef KEYWALL_INSPECT_REENCODE_H
#define KEYWALL_INSPECT_REENCODE_H

#include "sdk/inspect/emit.h"

/* Each variant splits an address differently. The caller tries them until one comes out clean. */
enum { KW_VARIANTS = 4 };

/*
 * Emits the equivalent, or fails the emitter. An indirect call becomes a jump: its return address
 * must be on the stack already.
 */
void kw_reencode(struct kw_emitter *emitter, const struct kw_instruction *instruction,
                 unsigned variant);

/* Loads the operand's address into `reg`, while the stack is `depth` bytes below the program's. */
void kw_emit_operand_address(struct kw_emitter *emitter, const struct kw_instruction *instruction,
                             int reg, unsigned depth, unsigned variant);

/* The operand in the ModRM byte, if it is in memory; else NULL. */
const ZydisDecodedOperand *kw_memory_operand(const struct kw_instruction *instruction);

#endif
