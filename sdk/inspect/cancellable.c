/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Since glibc 2.41, the calls that pthread_cancel can interrupt share two `syscall` instructions.
 * One is for threads that can't be cancelled, and is diverted like any other. The other ends
 * __syscall_cancel_arch, and must stay: glibc cancels a thread only if it stands between that
 * function's test of the thread's flag and its `syscall`. So the function is wrapped instead.
 */
#include "sdk/inspect/bytes.h"
#include "sdk/inspect/planner.h"

enum { FIRST_MOVE_SIZE = 2, BRANCH_DISPLACEMENT = 7, AFTER_BRANCH = 11, PATCH_SIZE = 14 };

static const uint8_t until_displacement[BRANCH_DISPLACEMENT] = {
    0x8b, 0x07,       /* mov (%rdi),%eax: unused */
    0xf6, 0x07, 0x08, /* testb $CANCELED,(%rdi) */
    0x0f, 0x85,       /* jne */
};
static const uint8_t until_syscall[] = {
    0x49, 0x89, 0xfb,             /* mov %rdi,%r11: unused */
    0x48, 0x89, 0xf0,             /* The number, */
    0x48, 0x89, 0xd7,             /* and the six arguments. */
    0x48, 0x89, 0xce,             /**/
    0x4c, 0x89, 0xc2,             /**/
    0x4d, 0x89, 0xca,             /**/
    0x4c, 0x8b, 0x44, 0x24, 0x08, /**/
    0x4c, 0x8b, 0x4c, 0x24, 0x10, /**/
    0x4c, 0x89, 0x5c, 0x24, 0x08, /* mov %r11,8(%rsp): unused */
};
#define LENGTH (AFTER_BRANCH + sizeof until_syscall)

enum kw_shared_site kw_shared_site_at(const uint8_t *code, uint64_t at)
{
    static const uint8_t load_from_stack[] = {0x48, 0x8b, 0x44, 0x24}; /* mov N(%rsp),%rax */

    if (at < LENGTH)
        return KW_NOT_SHARED;
    if (kw_compare(code + at - 1 - sizeof load_from_stack, load_from_stack,
                   sizeof load_from_stack) == 0)
        return KW_SHARED_PLAIN;
    if (kw_compare(code + at - LENGTH, until_displacement, sizeof until_displacement) == 0 &&
        kw_compare(code + at - sizeof until_syscall, until_syscall, sizeof until_syscall) == 0)
        return KW_SHARED_CANCELLABLE;
    return KW_NOT_SHARED;
}

/* The two unused instructions at the start make room for a jump, before the test and its branch. */
const char *kw_wrap_cancellable(struct kw_planner *planner, struct kw_site *site)
{
    enum { SHIFT = KW_JUMP_SIZE - FIRST_MOVE_SIZE };
    uint64_t start = site->address - LENGTH;
    const uint8_t *code = planner->elf->image + site->offset - LENGTH;
    uint32_t displacement = kw_load32(code + BRANCH_DISPLACEMENT) - SHIFT;

    if (kw_find_patch(planner, start, site->address))
        return "the function of cancellable calls has another patch";
    struct kw_patch *patch = kw_add_patch(planner, start, PATCH_SIZE);
    kw_copy(patch->bytes + KW_JUMP_SIZE, code + FIRST_MOVE_SIZE,
            BRANCH_DISPLACEMENT - FIRST_MOVE_SIZE);
    kw_copy(patch->bytes + BRANCH_DISPLACEMENT + SHIFT, &displacement, sizeof displacement);
    planner->moves[planner->move_count++] =
        (struct kw_move){.start = start, .end = start + KW_JUMP_SIZE, .site = site, .wraps = true};
    return NULL;
}
