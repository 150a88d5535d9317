// SPDX-License-Identifier: GPL-2.0
/* What a faulting instruction was about to do, and for whom. */
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "instruction.h"
#include "kernel.h"

/* Vector, x87 and state-saving instructions: assume the worst. */
#define UNKNOWN_WIDTH PAGE_SIZE

static unsigned int one_byte_opcode_width(const struct insn *insn, u8 opcode)
{
	switch (opcode) {
	case 0x00 ... 0x3f: /* arithmetic */
	case 0x80 ... 0x8b: /* arithmetic, test, xchg, mov */
	case 0xa0 ... 0xaf: /* mov, string instructions */
	case 0xc0 ... 0xc1: /* shifts */
	case 0xc6 ... 0xc7: /* mov */
	case 0xd0 ... 0xd3: /* shifts */
	case 0xf6 ... 0xf7: /* test, not, neg, mul, div */
		return opcode & 1 ? insn->opnd_bytes : 1;
	case 0x63: /* movsxd */
		return 4;
	case 0x69: /* imul */
	case 0x6b:
		return insn->opnd_bytes;
	case 0xfe: /* inc, dec */
		return 1;
	case 0xff: /* inc, dec; call, jmp, push */
		return X86_MODRM_REG(insn->modrm.value) < 2 ? insn->opnd_bytes : 8;
	default:
		return UNKNOWN_WIDTH;
	}
}

static unsigned int two_byte_opcode_width(const struct insn *insn, u8 opcode)
{
	switch (opcode) {
	case 0x90 ... 0x9f: /* setcc */
	case 0xb0: /* cmpxchg */
	case 0xb6: /* movzx */
	case 0xbe: /* movsx */
	case 0xc0: /* xadd */
		return 1;
	case 0xb7: /* movzx */
	case 0xbf: /* movsx */
		return 2;
	case 0x40 ... 0x4f: /* cmovcc */
	case 0xa3 ... 0xa5: /* bt, shld */
	case 0xab ... 0xad: /* bts, shrd */
	case 0xaf: /* imul */
	case 0xb1: /* cmpxchg */
	case 0xb3: /* btr */
	case 0xb8: /* popcnt */
	case 0xba ... 0xbd: /* bit tests and scans */
	case 0xc1: /* xadd */
	case 0xc3: /* movnti */
		return insn->opnd_bytes;
	case 0xc7: /* cmpxchg8b, cmpxchg16b */
		return X86_MODRM_REG(insn->modrm.value) == 1 ? 2 * insn->opnd_bytes : UNKNOWN_WIDTH;
	default:
		return UNKNOWN_WIDTH;
	}
}

static unsigned int width_of(const struct insn *insn)
{
	if (insn->vex_prefix.nbytes || insn->opcode.nbytes > 2)
		return UNKNOWN_WIDTH;
	if (insn->opcode.nbytes == 2)
		return two_byte_opcode_width(insn, insn->opcode.bytes[1]);
	return one_byte_opcode_width(insn, insn->opcode.bytes[0]);
}

static bool repeats(const struct insn *insn)
{
	return memchr(insn->prefixes.bytes, 0xf3, sizeof(insn->prefixes.bytes));
}

static bool steers(const struct insn *insn)
{
	u8 opcode = insn->opcode.bytes[0];

	if (insn->vex_prefix.nbytes)
		return false;
	return opcode == 0x8f || (opcode == 0xff && X86_MODRM_REG(insn->modrm.value) >= 2);
}

bool kw_instruction_decode(struct kw_instruction *instruction, const struct pt_regs *regs)
{
	u8 bytes[MAX_INSN_SIZE];
	int size = sizeof(bytes);
	struct insn insn;
	bool stores;

	/* The next page may be missing. */
	while (size && copy_from_kernel_nofault(bytes, (void *)regs->ip, size))
		size--;
	if (!size || kw_call(insn_decode)(&insn, bytes, size, INSN_MODE_64))
		return false;

	instruction->length = insn.length;
	instruction->reach = width_of(&insn);
	instruction->copies = (insn.opcode.bytes[0] & ~1) == 0xa4;
	instruction->steers = steers(&insn);
	stores = (insn.opcode.bytes[0] & ~1) == 0xaa;
	/* A CPU may do many rounds of a fast string operation before it traps. */
	if ((instruction->copies || stores) && repeats(&insn) && !(regs->flags & X86_EFLAGS_DF))
		instruction->reach *= clamp(regs->cx, 1UL, PAGE_SIZE);
	return true;
}

unsigned int kw_instruction_callers(unsigned long *callers, struct pt_regs *regs)
{
	struct unwind_state state;
	unsigned int count = 0;

	for (unwind_start(&state, current, regs, NULL);
	     count < KW_MAX_CALLERS && !unwind_done(&state); unwind_next_frame(&state)) {
		struct pt_regs *entry = unwind_get_entry_regs(&state, NULL);

		if (entry && entry != regs)
			break;
		if (!entry)
			callers[count++] = unwind_get_return_address(&state);
	}
	return count;
}
