/* SPDX-License-Identifier: Apache-2.0 */
/* The planner's state, and the steps that plan.c takes in turn. Private to sdk/inspect. */
#ifndef KEYWALL_INSPECT_PLANNER_H
#define KEYWALL_INSPECT_PLANNER_H

#include "sdk/inspect/body.h"
#include "sdk/inspect/plan.h"

enum { KW_INT3 = 0xcc, KW_NOP = 0x90, KW_JUMP_SIZE = 5, KW_SHORT_JUMP_SIZE = 2 };

/* Whole instructions, [start, end), that run in a trampoline instead. */
struct kw_move {
    uint64_t start, end;
    /* If they are too short for a jump: the padding that holds it, reached by a short jump. */
    uint64_t island;
    size_t instruction_count;
    struct kw_site *site;
    bool wraps; /* Nothing moves: the table's `cancellable` calls the code from `end` on. */
};

enum { KW_SYSCALL_LIMIT = 1024 };
enum kw_shared_site { KW_NOT_SHARED, KW_SHARED_PLAIN, KW_SHARED_CANCELLABLE, KW_SHARED_KINDS };

struct kw_planner {
    const struct kw_elf *elf;
    struct kw_plan_options options;
    struct kw_decoder decoder;
    uint8_t *free, *limit; /* What is left of the scratch memory. */
    uint64_t effort;       /* Bytes that may yet be searched, so that no file takes for ever. */
    bool finished;
    struct kw_body body; /* The function last decoded. It borrows the free scratch memory. */

    struct kw_site *sites;
    size_t site_count;
    struct kw_move *moves; /* At most one for each site. */
    size_t move_count;
    struct kw_patch *patches; /* At most two for each site. */
    size_t patch_count;
    uint64_t *data_pages; /* At most one for each site. */
    size_t data_page_count;
    uint8_t diverted[KW_SYSCALL_LIMIT / 8]; /* A bit for each number that has a site. */
    bool diverted_shared[KW_SHARED_KINDS];
};

static inline bool kw_spend(struct kw_planner *planner, uint64_t effort)
{
    bool affordable = effort <= planner->effort;
    planner->effort = affordable ? planner->effort - effort : 0;
    return affordable;
}

/* classify.c */

/* Makes `function` the planner's body, unless it is outside the code or too costly. */
bool kw_load_body(struct kw_planner *planner, const struct kw_function *function);
/* Sets the site's kind. If that is an instruction's, the planner's body is its function. */
void kw_classify(struct kw_planner *planner, struct kw_site *site);
bool kw_page_is_data(struct kw_planner *planner, uint64_t page);

/* syscalls.c */

/* The next 0F 05 in the range, from `from` on, that may make a chosen call; else its size. */
uint64_t kw_next_syscall(struct kw_planner *planner, const struct kw_code_range *range,
                         uint64_t from);
/* Chooses a remedy or a refusal for the site; or returns false if it needs neither. */
bool kw_divert_syscall(struct kw_planner *planner, struct kw_site *site);

/* cancellable.c */

/* Which of glibc's shared sites the `syscall` at code[at] is. */
enum kw_shared_site kw_shared_site_at(const uint8_t *code, uint64_t at);
/* The remedy for KW_SHARED_CANCELLABLE. Returns NULL or the refusal. */
const char *kw_wrap_cancellable(struct kw_planner *planner, struct kw_site *site);

/* entries.c */

/* Whether anything but a direct branch of the body itself may lead into [start, end). */
bool kw_has_hidden_entry(struct kw_planner *planner, uint64_t start, uint64_t end);

/* remedy.c */

/* Chooses a patch, a move or a data page for a classified site. Returns NULL or the refusal. */
const char *kw_choose_remedy(struct kw_planner *planner, struct kw_site *site);
/*
 * Moves the whole body, a straight run whose first instruction has room for a jump. The others
 * stay in place too, so it doesn't matter what branches to them.
 */
bool kw_move_body(struct kw_planner *planner, struct kw_site *site);

/* patches.c */

/* Reserves bytes of one code range that no patch has yet, and fills them with INT3. */
struct kw_patch *kw_add_patch(struct kw_planner *planner, uint64_t address, size_t size);
void kw_remove_patch(struct kw_planner *planner, struct kw_patch *patch);
/* A patch that overlaps [start, end), or NULL. */
struct kw_patch *kw_find_patch(const struct kw_planner *planner, uint64_t start, uint64_t end);
/* Whether, with the plan so far applied, an executable sequence overlaps a patch-sized range. */
bool kw_sequence_remains(const struct kw_planner *planner, uint64_t start, size_t size);

/* trampoline.c */

size_t kw_trampoline_bound(const struct kw_planner *planner);
/* Writes the trampolines and their patches, or refuses their sites. Returns the size used. */
size_t kw_write_trampolines(struct kw_planner *planner, uint8_t *bytes, size_t capacity,
                            uint64_t address, uint64_t table);

#endif
