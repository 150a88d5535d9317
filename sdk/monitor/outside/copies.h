/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The copies that a confined library writes in place of the program's buffers, for one call.
 * Buffers that overlap share a copy, and only the bytes that the library changed go back.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_COPIES_H
#define KEYWALL_MONITOR_OUTSIDE_COPIES_H

#include "sdk/monitor/lookup/detours.h"

/* With the arguments that the library only reads. */
#define KW_MAX_COPIES (KW_MAX_BUFFERS + KW_MAX_ARGUMENTS)

/* The program's own word on where a buffer is, and how large. */
struct kw_copy {
    const struct kw_rule *argument;
    const struct kw_rule *field; /* Of that argument's struct, or NULL. */
    struct kw_range original;
    uintptr_t start; /* What the library is given: the copy, or the original if it needs none. */
    char *before;    /* The bytes as they were lent. NULL if only a cursor says what changed. */
    bool is_written;
    bool is_struct;
    bool has_sure_cursor; /* It has been seen to advance, so it needs no "before". */
    /* The first of a group holds the block. */
    struct kw_copy *first;
    struct kw_range group;
};

struct kw_copies {
    const struct kw_detour *detour;
    size_t count;
    struct kw_copy all[KW_MAX_COPIES];
    size_t block_count;
    uintptr_t blocks[2 * KW_MAX_COPIES + 1]; /* To free after the call. Ends with 0. */
    size_t room_used;
    char room[512]; /* Spares most calls the program's allocator. */
};

/* A program may say that a buffer is as long as can be, and rely on the library to stop. */
bool kw_is_overstated(struct kw_range buffer);

void kw_copies_begin(struct kw_copies *copies, const struct kw_detour *detour);
/* A struct gets its "before" at once. */
struct kw_copy *kw_copies_add(struct kw_copies *copies, struct kw_copy copy);
/* Once all are added. Gives each its "start", but for the structs. */
void kw_copies_make(struct kw_copies *copies);
/* Puts a struct's bytes into its block, or into a new one for 0. Returns the block. */
uintptr_t kw_copy_struct(struct kw_copies *copies, struct kw_copy *copy, const void *bytes,
                         uintptr_t block);
void kw_copies_free_later(struct kw_copies *copies, uintptr_t block);

/* After the call: a violation if the library has written beside a copy. */
void kw_copies_check_margins(const struct kw_copies *copies);
/* The program's address for one in a copy. Any other value stays as it is. */
uintptr_t kw_copies_translate(const struct kw_copies *copies, uintptr_t value);
/* Translates each aligned word that has changed. "bytes" holds the copy's. */
void kw_copy_translate_words(const struct kw_copies *copies, const struct kw_copy *copy,
                             char *bytes);
/* Writes to the original each of "bytes" that differs from "before". */
void kw_copy_give_back(const struct kw_copy *copy, const char *bytes);
/* Once all are given back: a violation if a change is left over. Frees the blocks. */
void kw_copies_end(const struct kw_copies *copies);

/* Ends the process, with a line that names the function and the place. */
_Noreturn void kw_copy_reject(const struct kw_copies *copies, const struct kw_copy *copy,
                              const char *what, const char *remedy);

#endif
