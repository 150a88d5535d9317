/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Replaces each site with one instruction: a call of keywall.ko, or a branch to a stub.
 *
 * A stub pushes x16 and x30, calls the routine for its kind, pops them and branches back. So a
 * routine may use x16, finds the function's x30 at [sp, 8], and must keep everything else.
 *
 * A word is changed only inside a function of the unwind tables, and never if the function loads it
 * as a literal. The unwinders' AUTIA1716 and XPACLRI are patched too.
 */
#ifndef KEYWALL_RETURNS_PATCH_H
#define KEYWALL_RETURNS_PATCH_H

#include "sdk/returns/patcher/sites.h"

/* How far a branch goes, either way. */
#define KW_A64_REACH (128UL << 20)

struct kw_routines {
    uintptr_t of[KW_SITE_KINDS]; /* 0 for a kind that needs no stub. */
};

/* In bytes; 0 if no site needs one. */
size_t kw_a64_stubs_size(const struct kw_sites *sites, const struct kw_routines *routines);

/* A site traps where "stubs" is NULL or out of reach. False if one can't: a system call. */
bool kw_a64_patch(const struct kw_sites *sites, const struct kw_routines *routines,
                  uint32_t *stubs);

/* The site whose stub called a routine, from the routine's return address. */
uintptr_t kw_a64_site_of(const uint32_t *return_address);

#endif
