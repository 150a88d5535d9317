/* SPDX-License-Identifier: Apache-2.0 */
/* The input is the shielded code, a system call, a count of steps that do nothing, and a filter. */
#include "tests/fuzz/monitor/check.h"
#include "tests/fuzz/monitor/filter_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct kw_filter filter;
    struct input input = {data, size};
    struct kw_shielded shielded;
    shielded.code.start = take_number(&input, 6);
    shielded.code.size = 1 + take_number(&input, 3);
    shielded.passed = shielded.code.start + take_number(&input, 3) % shielded.code.size;
    struct seccomp_data call = {.nr = (int)take_number(&input, 2)};
    call.instruction_pointer = shielded.code.start + (int32_t)take_number(&input, 4);
    call.args[0] = take_number(&input, 4);

    /* These bring a short input to the limit on a filter's length. */
    size_t room = take_number(&input, 1);
    for (filter.length = 0; room >= 224 && filter.length < BPF_MAXINSNS - (256 - room);)
        filter.code[filter.length++] = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, 0);
    do {
        struct sock_filter *step = &filter.code[filter.length++];
        step->code = (uint16_t)take_number(&input, 2);
        step->jt = (uint8_t)take_number(&input, 1);
        step->jf = (uint8_t)take_number(&input, 1);
        step->k = (uint32_t)take_number(&input, 4);
    } while (input.size && filter.length < BPF_MAXINSNS);
    filter_check(&filter, shielded, call);
    return 0;
}
