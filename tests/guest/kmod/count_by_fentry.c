// SPDX-License-Identifier: Apache-2.0
// Counts its own getpgid calls with a BPF program, whose trampoline the kernel patches into its
// text.
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    const int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "count", 4, 8, 1, NULL);
    const struct bpf_insn program[] = {
        {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_current_pid_tgid},
        {.code = BPF_JMP32 | BPF_JNE | BPF_K, .dst_reg = 0, .off = 4, .imm = getpid()},
        {.code = BPF_LD | BPF_DW, .dst_reg = 1, .src_reg = BPF_PSEUDO_MAP_VALUE, .imm = map},
        {0},
        {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = 2, .imm = 1},
        {.code = BPF_STX | BPF_ATOMIC | BPF_DW, .dst_reg = 1, .src_reg = 2, .imm = BPF_ADD},
        {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = 0},
        {.code = BPF_JMP | BPF_EXIT},
    };
    struct bpf_prog_load_opts options = {
        .sz = sizeof options,
        .expected_attach_type = BPF_TRACE_FENTRY,
        .attach_btf_id = (__u32)libbpf_find_vmlinux_btf_id("__x64_sys_getpgid", BPF_TRACE_FENTRY),
    };
    const int loaded = bpf_prog_load(BPF_PROG_TYPE_TRACING, "count", "GPL", program,
                                     sizeof program / sizeof *program, &options);
    if (loaded < 0 || bpf_raw_tracepoint_open(NULL, loaded) < 0) {
        perror("can't attach");
        return 1;
    }

    const int first = 0;
    unsigned long count = 0;
    for (int i = 0; i < 3; i++)
        getpgid(0);
    return bpf_map_lookup_elem(map, &first, &count) != 0 || printf("%lu\n", count) < 0;
}
