/* SPDX-License-Identifier: GPL-2.0 OR Apache-2.0 */
/* The hooks that are declared with WATCH(), for probes.c and the daemon. */
#ifndef KEYWALL_BPF_WATCHES_H
#define KEYWALL_BPF_WATCHES_H

/* clang-format off */
#define KW_COMMON_WATCHES(EACH)                                                                    \
    EACH(kw_sigreturn) EACH(kw_sigreturn_stack) EACH(kw_sigaction) EACH(kw_sigaltstack)            \
    EACH(kw_discard) EACH(kw_discard_bundled) EACH(kw_new_key) EACH(kw_new_key_alone)              \
    EACH(kw_rseq) EACH(kw_fs_base) EACH(kw_ldt) EACH(kw_seccomp) EACH(kw_ia32) EACH(kw_x32)        \
    EACH(kw_ring_enter) EACH(kw_ring_setup) EACH(kw_registers) EACH(kw_own_memory) EACH(kw_core)

/* These stand in for hooks that can't run from a probe, so they are attached only as probes. */
#define KW_STAND_IN_WATCHES(EACH)                                                                  \
    EACH(kw_exec_done) EACH(kw_move) EACH(kw_grow)                                                 \
    EACH(kw_ia32_sigaltstack) EACH(kw_ia32_rseq) EACH(kw_ia32_ldt) EACH(kw_ia32_segment)           \
    EACH(kw_ia32_ring_enter) EACH(kw_ia32_ring_setup)
/* clang-format on */

#define KW_WATCHES(EACH) KW_COMMON_WATCHES(EACH) KW_STAND_IN_WATCHES(EACH)

#define KW_WATCH_NUMBER(name) name##_number,
enum kw_watch { KW_WATCHES(KW_WATCH_NUMBER) KW_WATCH_COUNT };

#endif
