/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/returns/patcher/patch.h"

#include "kmod/uapi/keywall_sign.h"

#define PUSH_X16_X30 0xa9bf7bf0U
#define POP_X16_X30 0xa8c17bf0U
#define BRANCH 0x14000000U
#define CALL 0x94000000U
#define LOAD_X16_FROM_8 0x58000050U
#define JUMP_X16 0xd61f0200U
#define KEEP_48_BITS_OF_X30 0x9240bfdeU

/* The stubs follow one jump for each kind, since the routines may be anywhere. Both in words. */
enum { JUMP_SIZE = 4, STUB_SIZE = 4 };

static const uint32_t replacements[KW_SITE_KINDS] = {
    [KW_SITE_SIGN] = KW_SIGN_RETURN,       [KW_SITE_CHECK] = KW_CHECK_RETURN,
    [KW_SITE_SIGN_1716] = KW_SIGN_1716,    [KW_SITE_CHECK_1716] = KW_CHECK_1716,
    [KW_SITE_STRIP] = KEEP_48_BITS_OF_X30,
};

static bool reaches(const uint32_t *from, const uint32_t *to)
{
    return (uintptr_t)to - (uintptr_t)from + KW_A64_REACH < 2 * KW_A64_REACH;
}

static void write_branch(uint32_t *at, uint32_t opcode, const uint32_t *to)
{
    *at = opcode | (((uintptr_t)to - (uintptr_t)at) / 4 & 0x3ffffff);
}

size_t kw_a64_stubs_size(const struct kw_sites *sites, const struct kw_routines *routines)
{
    size_t count = 0;
    for (size_t i = 0; i < sites->count; i++)
        count += routines->of[sites->list[i].kind] != 0;
    return count ? (KW_SITE_KINDS * JUMP_SIZE + count * STUB_SIZE) * sizeof(uint32_t) : 0;
}

bool kw_a64_patch(const struct kw_sites *sites, const struct kw_routines *routines, uint32_t *stubs)
{
    uint32_t *next = stubs;
    for (size_t kind = 0; stubs && kind < KW_SITE_KINDS; kind++, next += JUMP_SIZE) {
        next[0] = LOAD_X16_FROM_8;
        next[1] = JUMP_X16;
        __builtin_memcpy(&next[2], &routines->of[kind], sizeof(routines->of[kind]));
    }
    for (const struct kw_site *site = sites->list; site < sites->list + sites->count; site++) {
        if (stubs && routines->of[site->kind] && reaches(site->word, next) &&
            reaches(&next[3], site->word + 1) && reaches(&next[1], stubs)) {
            next[0] = PUSH_X16_X30;
            write_branch(&next[1], CALL, stubs + site->kind * JUMP_SIZE);
            next[2] = POP_X16_X30;
            write_branch(&next[3], BRANCH, site->word + 1);
            write_branch(site->word, BRANCH, next);
            next += STUB_SIZE;
        } else if (replacements[site->kind]) {
            *site->word = replacements[site->kind];
        } else {
            return false;
        }
    }
    return true;
}

uintptr_t kw_a64_site_of(const uint32_t *return_address)
{
    const uint32_t *back = return_address + 1;
    return (uintptr_t)back + (uintptr_t)((int64_t)((int32_t)(*back << 6) >> 6) * 4) - 4;
}
