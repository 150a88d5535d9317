/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Plans the changes that rid an ELF file's executable pages of the sequences of scan.h, and that
 * divert chosen system calls. Planning changes nothing: the caller applies the result.
 *
 *   1. kw_plan_prepare() finds the sites. If plan.site_count is 0, the file can run as it is.
 *   2. The caller finds room for plan.trampoline_bound bytes and a struct kw_guard_table, both
 *      within 2 GiB of all the file's segments, and calls kw_plan_finish().
 *   3. Unless there are refusals, it applies the patches, maps the trampolines, and withholds
 *      execute permission from the data pages.
 *
 * Addresses are link-time addresses: subtract the load bias, modulo 2^64, from a run-time one.
 * Nothing in the result depends on the bias. The planner uses under 64 KiB of stack.
 *
 * Bytes are code only inside a function that unwind data, symbols or Go's table declare, and only
 * if direct branches reach them or the whole function decodes well. A page that is taken for data
 * loses execute permission, so a wrong guess faults and opens no hole.
 *
 * A rewrite keeps registers, flags, the red zone and return addresses. A short instruction's jump
 * uses the padding after its function, or else moves neighbours that nothing leads between. Each
 * result is scanned again. Trampolines have no unwind data, and don't support hardware shadow
 * stacks. Diverting system calls keeps ordinary programs working, and is no defence.
 */
#ifndef KEYWALL_INSPECT_PLAN_H
#define KEYWALL_INSPECT_PLAN_H

#include "sdk/inspect/elf.h"
#include "sdk/inspect/scan.h"

#ifdef __cplusplus
extern "C" {
#endif

struct kw_zydis;
struct kw_planner;

/* Scratch memory that is ample for real files. It is used from the start, and only as needed. */
#define KW_PLAN_SCRATCH_SIZE ((size_t)32 << 20)
#define KW_PATCH_MAX 48

/*
 * Run-time addresses of the caller's handlers. The table must not be executable. Trampolines
 * reach it RIP-relative, so no absolute address appears in executable bytes.
 *
 * The guards are called with the red zone stepped over and the stack at any alignment. They must
 * preserve the flags and every register, apart from what the instruction itself loads.
 */
struct kw_guard_table {
    /* lea -128(%rsp),%rsp; call *wrpkru; lea 128(%rsp),%rsp. EAX, ECX, EDX are the program's. */
    uint64_t wrpkru;
    /*
     * lea -128(%rsp),%rsp; push %rdi; lea OPERAND,%rdi; call *xrstor; pop %rdi; lea 128(%rsp),%rsp.
     * So RDI is the save area and EDX:EAX the program's mask. xrstor64 is for the REX.W form.
     */
    uint64_t xrstor;
    uint64_t xrstor64;
    /*
     * lea AFTER(%rip),%rcx; jmp *syscall. The stack, the flags and all other registers are as at
     * the `syscall`. The handler resumes at RCX with the result in RAX, and may clobber R11.
     * AFTER is the address past the original instruction if possible, else in a trampoline.
     */
    uint64_t syscall;
    /*
     * lea REST(%rip),%r11; jmp *cancellable, at the start of glibc's __syscall_cancel_arch. The
     * handler calls R11 with the function's eight arguments, and returns what that does.
     */
    uint64_t cancellable;
};

struct kw_plan_options {
    const struct kw_zydis *zydis; /* Not called for a file with no sites and no `syscalls`. */
    enum kw_scanner scanner;
    bool inspect; /* Remove the sequences. */
    /*
     * The plan is for a monitor. A real WRPKRU or XRSTOR goes to its guard, and a patch may blank
     * bytes that lie on an executable page but outside its segment. The same file offset can belong
     * to another segment, so only the executable mapping may see the patches.
     */
    bool guards;
    /*
     * Divert each `syscall` that makes one of these calls, and the one in a generic syscall().
     * This is for glibc and its ld.so, and is no defence against hostile code. The handler may see
     * other numbers too, but a site that is known to make rt_sigreturn or vfork is left alone.
     */
    const uint16_t *syscalls;
    size_t syscall_count;
    /* Also the sites that all cancellable calls share, in a glibc that has such. */
    bool shared_sites;
};

enum kw_site_kind {
    KW_SITE_UNKNOWN,  /* Not shown to be either code or data. */
    KW_SITE_REAL,     /* The instruction itself. */
    KW_SITE_INSIDE,   /* Within a longer instruction. */
    KW_SITE_SPANNING, /* Across two or more instructions. */
    KW_SITE_DATA,
    KW_SITE_SYSCALL, /* Not a sequence: a `syscall` to divert. */
};

struct kw_site {
    uint64_t address; /* Of the 0F byte. */
    uint64_t offset;
    enum kw_sequence sequence; /* 0 for KW_SITE_SYSCALL. */
    enum kw_site_kind kind;
    const char *refusal; /* NULL, or a static string: why this site can't be made safe. */
};

/* Patches don't overlap. One may cross a page boundary. */
struct kw_patch {
    uint64_t address;
    uint64_t offset;
    size_t size;
    uint8_t bytes[KW_PATCH_MAX];
};

/* The arrays live in the scratch memory, and ascend by address. */
struct kw_plan {
    /* Set by kw_plan_prepare(). kw_plan_finish() may refuse more sites. */
    const struct kw_site *sites;
    size_t site_count;
    size_t refusal_count;       /* Sites with a refusal. Unless it is 0, don't run the file. */
    const uint64_t *data_pages; /* Addresses of the pages that must not be executable. */
    size_t data_page_count;
    size_t trampoline_bound; /* 0 if neither trampolines nor the table are needed. */

    /* Set by kw_plan_finish(). */
    const struct kw_patch *patches;
    size_t patch_count;
    /*
     * These start and end with INT3 bytes, so that no neighbour can complete a sequence with
     * them. Fill the rest of their pages with INT3 or zeros.
     */
    const uint8_t *trampolines;
    size_t trampoline_size;

    struct kw_planner *planner; /* Private. */
};

/*
 * Both return NULL, or a static string that says why there is no plan; a refusal is not such an
 * error. `elf`, its image, what `options` points to and `scratch` must outlive the plan. The
 * scratch memory needn't be zeroed, and isn't touched for a file with no sites and no `syscalls`.
 */
const char *kw_plan_prepare(struct kw_plan *plan, const struct kw_elf *elf,
                            const struct kw_plan_options *options, void *scratch,
                            size_t scratch_size);

/*
 * Call at most once for a plan. With `inspect`, success and no refusals mean that the result has
 * been checked: the trampolines, and the patched code ranges less the data pages, hold no sequence.
 * Seams with other files' mappings are the caller's to check.
 */
const char *kw_plan_finish(struct kw_plan *plan, uint64_t trampoline_address,
                           uint64_t table_address);

/* Whether a prepared plan diverts a site that is this call's own. */
bool kw_plan_diverts(const struct kw_plan *plan, uint16_t number);
bool kw_plan_diverts_shared_sites(const struct kw_plan *plan);

/* Like kw_plan_prepare(), but only lists the sequences and their kinds. It can't be finished. */
const char *kw_plan_survey(struct kw_plan *plan, const struct kw_elf *elf,
                           const struct kw_plan_options *options, void *scratch,
                           size_t scratch_size);

/* "unknown", "real", "inside", "spanning", "data" or "syscall". */
const char *kw_site_kind_name(enum kw_site_kind kind);

#ifdef __cplusplus
}
#endif

#endif
