/* SPDX-License-Identifier: Apache-2.0 */
/* Classic BPF as seccomp runs it, and what core/filter.h promises. */
#include "tests/fuzz/monitor/filter_model.h"

#include "tests/fuzz/monitor/check.h"

#include <string.h>

static bool is_valid(struct sock_filter step, size_t steps_after)
{
    uint16_t operation = BPF_OP(step.code);
    switch (step.code) {
    case BPF_LD | BPF_W | BPF_ABS:
        return step.k < sizeof(struct seccomp_data) && step.k % sizeof(uint32_t) == 0;
    case BPF_LD | BPF_MEM:
    case BPF_LDX | BPF_MEM:
    case BPF_ST:
    case BPF_STX:
        return step.k < BPF_MEMWORDS;
    case BPF_JMP | BPF_JA:
        return step.k < steps_after;
    case BPF_ALU | BPF_DIV | BPF_K:
        return step.k != 0;
    case BPF_ALU | BPF_LSH | BPF_K:
    case BPF_ALU | BPF_RSH | BPF_K:
        return step.k < 32;
    case BPF_ALU | BPF_NEG:
    case BPF_LD | BPF_IMM:
    case BPF_LDX | BPF_IMM:
    case BPF_LD | BPF_W | BPF_LEN:
    case BPF_LDX | BPF_W | BPF_LEN:
    case BPF_MISC | BPF_TAX:
    case BPF_MISC | BPF_TXA:
    case BPF_RET | BPF_K:
    case BPF_RET | BPF_A:
        return true;
    default:
        if (step.code > UINT8_MAX)
            return false;
        if (BPF_CLASS(step.code) == BPF_ALU)
            return operation <= BPF_RSH || operation == BPF_XOR;
        return BPF_CLASS(step.code) == BPF_JMP && operation >= BPF_JEQ && operation <= BPF_JSET &&
               step.jt < steps_after && step.jf < steps_after;
    }
}

/* The kernel also refuses to load a word that no step has stored. Here such a word is 0. */
bool filter_is_valid(const struct kw_filter *filter)
{
    if (!filter->length || filter->length > BPF_MAXINSNS)
        return false;
    for (size_t at = 0; at < filter->length; at++) {
        if (!is_valid(filter->code[at], filter->length - at - 1))
            return false;
    }
    return BPF_CLASS(filter->code[filter->length - 1].code) == BPF_RET;
}

static uint32_t calculate(uint16_t operation, uint32_t a, uint32_t b)
{
    const uint32_t results[] = {
        [BPF_ADD >> 4] = a + b,         [BPF_SUB >> 4] = a - b,       [BPF_MUL >> 4] = a * b,
        [BPF_DIV >> 4] = b ? a / b : 0, [BPF_OR >> 4] = a | b,        [BPF_AND >> 4] = a & b,
        [BPF_LSH >> 4] = a << b % 32,   [BPF_RSH >> 4] = a >> b % 32, [BPF_NEG >> 4] = -a,
        [BPF_XOR >> 4] = a ^ b,
    };
    return results[operation >> 4];
}

static uint32_t jump(struct sock_filter step, uint32_t a, uint32_t b)
{
    const bool taken[] = {[BPF_JEQ >> 4] = a == b,
                          [BPF_JGT >> 4] = a > b,
                          [BPF_JGE >> 4] = a >= b,
                          [BPF_JSET >> 4] = (a & b) != 0};
    if (BPF_OP(step.code) == BPF_JA)
        return step.k;
    return taken[BPF_OP(step.code) >> 4] ? step.jt : step.jf;
}

static uint32_t load(struct sock_filter step, const struct seccomp_data *call,
                     const uint32_t *memory)
{
    uint32_t word = BPF_MODE(step.code) == BPF_LEN ? sizeof(*call) : step.k;
    if (BPF_MODE(step.code) == BPF_ABS)
        memcpy(&word, (const char *)call + step.k, sizeof(word));
    return BPF_MODE(step.code) == BPF_MEM ? memory[step.k] : word;
}

uint32_t filter_verdict(const struct kw_filter *filter, const struct seccomp_data *call)
{
    uint32_t a = 0;
    uint32_t x = 0;
    uint32_t memory[BPF_MEMWORDS] = {0};
    for (size_t at = 0;; at++) {
        CHECK(at < filter->length);
        struct sock_filter step = filter->code[at];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
        switch (BPF_CLASS(step.code)) {
        case BPF_LD:
            a = load(step, call, memory);
            break;
        case BPF_LDX:
            x = load(step, call, memory);
            break;
        case BPF_ST:
        case BPF_STX:
            memory[step.k] = step.code == BPF_ST ? a : x;
            break;
        case BPF_ALU:
            if (BPF_OP(step.code) == BPF_DIV && !operand)
                return SECCOMP_RET_KILL_THREAD;
            a = calculate(BPF_OP(step.code), a, operand);
            break;
        case BPF_JMP:
            at += jump(step, a, operand);
            break;
        case BPF_MISC:
            a = x = BPF_MISCOP(step.code) == BPF_TAX ? a : x;
            break;
        default:
            return BPF_RVAL(step.code) == BPF_A ? a : step.k;
        }
    }
}

/* The call happens, or nothing of the process goes on. */
static bool is_honest(uint32_t verdict)
{
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
           action == SECCOMP_RET_KILL_PROCESS;
}

long filter_check(const struct kw_filter *filter, struct kw_shielded shielded,
                  struct seccomp_data call)
{
    static struct kw_filter rewritten;
    rewritten = *filter;
    long result = kw_filter_rewrite(&rewritten, shielded);
    CHECK(result == 0 || result == -EINVAL || result == -ENOMEM);
    if (result)
        return result;
    CHECK(filter_is_valid(&rewritten) == filter_is_valid(filter));
    if (!filter_is_valid(filter))
        return 0;

    /* A call's address is that of its end, so the last one in the code has the code's end. */
    uintptr_t start = shielded.code.start;
    uintptr_t end = kw_end(shielded.code);
    const uintptr_t edges[] = {call.instruction_pointer, start, end, shielded.passed};
    const uintptr_t steps[] = {0, 1, -1UL, 1UL << 32, -(1UL << 32)};
    for (size_t i = 0; i < KW_COUNT(edges) * KW_COUNT(steps); i++) {
        uintptr_t address = edges[i / KW_COUNT(steps)] + steps[i % KW_COUNT(steps)];
        call.instruction_pointer = address;
        uint32_t verdict = filter_verdict(filter, &call);
        if (address >= start && address <= end && address != shielded.passed && !is_honest(verdict))
            verdict = SECCOMP_RET_ERRNO | EPERM;
        CHECK(filter_verdict(&rewritten, &call) == verdict);
    }
    return 0;
}
