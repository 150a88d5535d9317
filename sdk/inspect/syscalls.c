/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Finds the `syscall` instructions to divert. glibc has over 500 and this runs at every exec, so
 * bytes rule out most of them, and little is decoded for the rest.
 */
#include "sdk/inspect/bytes.h"
#include "sdk/inspect/escape.h"
#include "sdk/inspect/planner.h"

#include <asm/unistd_64.h>

enum {
    SYSCALL_OPCODE = 0x05,
    SYSCALL_SIZE = 2,
    MOV_TO_EAX = 0xb8,
    MOV_SIZE = 5,
    REX_B = 0x41, /* Makes that a move to R8D. */
    REX_R = 0x44,
    REX_W = 0x08,
    LOOK_BACK = 64,
};

static bool is_chosen(const struct kw_plan_options *options, uint64_t number)
{
    if (number >= KW_SYSCALL_LIMIT || number == __NR_rt_sigreturn || number == __NR_vfork)
        return false;
    for (size_t i = 0; i < options->syscall_count; i++)
        if (options->syscalls[i] == number)
            return true;
    return false;
}

/*
 * The function is taken to reach the next one, because the unwind data of clone and clone3 ends
 * just before their `syscall`.
 */
static const uint8_t *find_function(const struct kw_elf *elf, uint64_t address,
                                    struct kw_function *function)
{
    uint64_t available;

    if (!kw_unwind_neighbours(elf, address, function))
        return NULL;
    const uint8_t *bytes = kw_elf_at(elf, function->start, &available);
    if (!bytes)
        return NULL;
    function->end = kw_min(function->end, function->start + available);
    return address < function->end ? bytes : NULL;
}

/* syscall() starts by moving its first argument to RAX. */
static bool is_generic(const uint8_t *bytes, uint64_t size)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, mov_rdi_rax[] = {0x48, 0x89, 0xf8};

    if (size < sizeof endbr64 + sizeof mov_rdi_rax)
        return false;
    if (kw_compare(bytes, endbr64, sizeof endbr64) == 0)
        bytes += sizeof endbr64;
    return kw_compare(bytes, mov_rdi_rax, sizeof mov_rdi_rax) == 0;
}

/* Whether the bytes read as `mov $NUMBER,%eax`, for any plausible number. */
static bool loads_number(const uint8_t *bytes)
{
    return bytes[0] == MOV_TO_EAX && kw_load32(bytes + 1) < KW_SYSCALL_LIMIT;
}

/* The bit for the register in the low bits of `field`, extended if `before` is such a REX. */
static unsigned register_mask(unsigned field, uint8_t before, uint8_t rex)
{
    return 1U << ((field & 7) + ((before & ~REX_W) == rex ? KW_R8 : 0));
}

/* Whether bytes[at] reads as B8+r or as the ModRM of C7 /0, and a chosen number follows. */
static bool loads_chosen(const struct kw_plan_options *options, const uint8_t *bytes, uint64_t at)
{
    uint32_t number = kw_load32(bytes + at + 1);

    return number < KW_SYSCALL_LIMIT && (uint8_t)(bytes[at] - MOV_TO_EAX) < 16 &&
           (bytes[at] < 0xc0 || (at && bytes[at - 1] == 0xc7)) && is_chosen(options, number);
}

/* A mask of the registers that some bytes load with a chosen number. */
static unsigned chosen_registers(const struct kw_plan_options *options, const uint8_t *bytes,
                                 uint64_t size)
{
    unsigned registers = 0;

    for (uint64_t at = 0; at + MOV_SIZE <= size; at++) {
        if (!loads_chosen(options, bytes, at))
            continue;
        uint64_t opcode = bytes[at] >= 0xc0 ? at - 1 : at;
        registers |= register_mask(bytes[at], opcode ? bytes[opcode - 1] : 0, REX_B);
    }
    return registers;
}

/*
 * Whether the number at `at` in a function may be a chosen one, by every reading of the bytes
 * shortly before it.
 */
static bool may_be_chosen(struct kw_planner *planner, const uint8_t *bytes, uint64_t size,
                          uint64_t at)
{
    unsigned sources = 0;
    bool constant = false;

    for (uint64_t i = at - kw_min(at, LOOK_BACK); i + 2 <= at; i++) {
        if (i + MOV_SIZE <= at && loads_number(bytes + i)) {
            if (is_chosen(&planner->options, kw_load32(bytes + i + 1)))
                return true;
            constant = true;
        } else if (bytes[i] == 0x89 && (bytes[i + 1] & 0xc7) == 0xc0) { /* mov %reg,%eax */
            sources |= register_mask(bytes[i + 1] >> 3, i ? bytes[i - 1] : 0, REX_R);
        }
    }
    if (!sources && constant)
        return false;
    return !kw_spend(planner, size) ||
           (chosen_registers(&planner->options, bytes, size) & (sources ? sources : ~0U));
}

/*
 * Most stray 0F 05 bytes are in a displacement: they go on with its sign, as no code after a
 * `syscall` does, or follow the start of a RIP-relative MOV or LEA.
 */
static bool is_in_displacement(const uint8_t *code, uint64_t size, uint64_t at)
{
    const uint8_t *bytes = code + at;

    if (size - at >= SYSCALL_SIZE + 2 && (bytes[2] == 0 || (bytes[2] == 0xff && bytes[3] == 0xff)))
        return true;
    return at >= 3 && (bytes[-3] & 0xf8) == 0x48 && (bytes[-2] == 0x8b || bytes[-2] == 0x8d) &&
           (bytes[-1] & 0xc7) == 0x05;
}

uint64_t kw_next_syscall(struct kw_planner *planner, const struct kw_code_range *range,
                         uint64_t from)
{
    const struct kw_plan_options *options = &planner->options;
    const uint8_t *code = planner->elf->image + range->offset;
    struct kw_function function;

    for (uint64_t at = from;; at++) {
        at =
            kw_find_escape(options->scanner, code, range->size, at, SYSCALL_OPCODE, SYSCALL_OPCODE);
        if (at == range->size)
            return at;
        if (at > MOV_SIZE && loads_number(code + at - MOV_SIZE) &&
            code[at - MOV_SIZE - 1] != REX_B) {
            if (is_chosen(options, kw_load32(code + at - 4)))
                return at;
            continue;
        }
        if (is_in_displacement(code, range->size, at))
            continue;
        if (options->shared_sites && kw_shared_site_at(code, at))
            return at;
        /* Number 0 comes from `xor %eax,%eax`. */
        if (at >= 2 && code[at - 2] == 0x31 && code[at - 1] == 0xc0 && is_chosen(options, 0))
            return at;
        const uint8_t *bytes = find_function(planner->elf, range->address + at, &function);
        if (!bytes)
            continue;
        uint64_t size = function.end - function.start;
        if (is_generic(bytes, size) ||
            may_be_chosen(planner, bytes, size, range->address + at - function.start))
            return at;
    }
}

static bool writes_rax(const struct kw_instruction *instruction)
{
    for (size_t i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            kw_register_number(operand->reg.value) == KW_RAX &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            return true;
    }
    return false;
}

/* The number, if the straight run of instructions before `address` loads a constant. */
static bool constant_number(const struct kw_planner *planner, uint64_t address, uint64_t *number)
{
    const struct kw_body *body = &planner->body;
    struct kw_instruction previous;

    for (; !(kw_marks_at(body, address) & KW_MARK_TARGET); address = previous.address) {
        if (!kw_body_instruction(body, &planner->decoder, address - 1, &previous) ||
            (kw_marks_at(body, previous.address) & (KW_MARK_LAST | KW_MARK_PINNED)))
            return false;
        if (!writes_rax(&previous))
            continue;
        if (previous.info.mnemonic == ZYDIS_MNEMONIC_XOR && previous.info.operand_width >= 32 &&
            previous.operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            previous.operands[1].reg.value == previous.operands[0].reg.value) {
            *number = 0;
            return true;
        }
        if (previous.info.mnemonic != ZYDIS_MNEMONIC_MOV || previous.info.operand_width < 32 ||
            previous.operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return false;
        *number = previous.operands[1].imm.value.u;
        return true;
    }
    return false;
}

/*
 * The usual case: `mov $NUMBER,%eax` and a straight run from it to the `syscall`. Only that run is
 * decoded, and becomes the body.
 */
static bool load_straight_run(struct kw_planner *planner, uint64_t address, uint64_t *number)
{
    const struct kw_code_range *range = kw_elf_code_at(planner->elf, address);
    const uint8_t *code = planner->elf->image + range->offset;
    uint64_t at = address - range->address;

    for (uint64_t back = MOV_SIZE; back < at && back <= LOOK_BACK; back++) {
        if (!loads_number(code + at - back) || code[at - back - 1] == REX_B)
            continue;
        struct kw_function run = {.start = address - back, .end = address + SYSCALL_SIZE};
        return kw_load_body(planner, &run) && !planner->body.doubtful &&
               (kw_marks_at(&planner->body, address) & KW_MARK_REACHED) &&
               constant_number(planner, address, number) &&
               *number == kw_load32(code + at - back + 1);
    }
    return false;
}

static void note_number(struct kw_planner *planner, uint64_t number)
{
    planner->diverted[number / 8] |= (uint8_t)(1 << number % 8);
}

/* For a site whose number comes by way of a register: any that its function loads. */
static void note_numbers(struct kw_planner *planner, const uint8_t *bytes, uint64_t size)
{
    for (uint64_t at = 0; at + MOV_SIZE <= size; at++)
        if (loads_chosen(&planner->options, bytes, at))
            note_number(planner, kw_load32(bytes + at + 1));
}

bool kw_divert_syscall(struct kw_planner *planner, struct kw_site *site)
{
    const struct kw_code_range *range = kw_elf_code_at(planner->elf, site->address);
    enum kw_shared_site shared =
        kw_shared_site_at(planner->elf->image + range->offset, site->address - range->address);
    struct kw_function function;
    uint64_t number;

    if (shared == KW_SHARED_CANCELLABLE) {
        site->refusal = kw_wrap_cancellable(planner, site);
        planner->diverted_shared[shared] = true;
        return true;
    }
    if (load_straight_run(planner, site->address, &number)) {
        if (!is_chosen(&planner->options, number))
            return false;
        note_number(planner, number);
        if (kw_move_body(planner, site))
            return true;
    }
    const uint8_t *bytes = find_function(planner->elf, site->address, &function);
    if (!bytes || !kw_load_body(planner, &function)) {
        site->refusal = "the system call is in no function that the unwind data describes";
        return true;
    }
    if (!(kw_marks_at(&planner->body, site->address) & KW_MARK_START))
        return false;
    if (!constant_number(planner, site->address, &number))
        note_numbers(planner, bytes, function.end - function.start);
    else if (is_chosen(&planner->options, number))
        note_number(planner, number);
    else
        return false;
    planner->diverted_shared[shared] = true;
    site->refusal = kw_choose_remedy(planner, site);
    return true;
}

bool kw_plan_diverts(const struct kw_plan *plan, uint16_t number)
{
    return plan->planner && number < KW_SYSCALL_LIMIT &&
           plan->planner->diverted[number / 8] >> number % 8 & 1;
}

bool kw_plan_diverts_shared_sites(const struct kw_plan *plan)
{
    return plan->planner && plan->planner->diverted_shared[KW_SHARED_PLAIN] &&
           plan->planner->diverted_shared[KW_SHARED_CANCELLABLE];
}
