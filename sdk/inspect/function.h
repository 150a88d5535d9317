/* SPDX-License-Identifier: Apache-2.0 */
/* Finds the function around an address, from what the file says about itself. */
#ifndef KEYWALL_INSPECT_FUNCTION_H
#define KEYWALL_INSPECT_FUNCTION_H

#include "sdk/inspect/elf.h"

struct kw_function {
    uint64_t start, end;
    uint64_t next;       /* The start of the following function, or 0 if that is unknown. */
    uint64_t exceptions; /* The address of its language-specific data area, or 0. */
};

/*
 * From the index in .eh_frame_hdr alone: the last function that starts at or before `address`,
 * taken to extend to the next one, or without limit. Touches few pages.
 */
bool kw_unwind_neighbours(const struct kw_elf *elf, uint64_t address, struct kw_function *function);

/* The same function with its exact end, which may lie before `address`. */
bool kw_unwind_function(const struct kw_elf *elf, uint64_t address, struct kw_function *function);

/* For a file with no index: the function that holds `address`, by a walk through .eh_frame. */
bool kw_unwind_search(const struct kw_elf *elf, const Elf64_Shdr *eh_frame, uint64_t address,
                      struct kw_function *function);

/* Whether an exception may land in [start, end). True if the function's table can't be read. */
bool kw_unwind_lands_in(const struct kw_elf *elf, const struct kw_function *function,
                        uint64_t start, uint64_t end);

/*
 * The function that holds `address`, for files whose unwind index doesn't have it: from .eh_frame,
 * the symbols, or Go's function table. Takes time in proportion to the file.
 */
bool kw_search_function(const struct kw_elf *elf, uint64_t address, struct kw_function *function);

/* A symbol of the type STT_FUNC or STT_OBJECT that overlaps [start, end). */
bool kw_find_symbol(const struct kw_elf *elf, unsigned type, uint64_t start, uint64_t end,
                    Elf64_Sym *symbol);

/* Whether Go's linker, of 1.13 or later, had a part in the file. */
bool kw_is_go(const struct kw_elf *elf);

#endif
