/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/twins.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/inside/notes.h"
#include "sdk/monitor/outside/confined/copies.h"
#include "sdk/monitor/outside/confined/drops.h"
#include "sdk/monitor/outside/confined/methods.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/strays.h"
#include "sdk/monitor/outside/confined/walk.h"
#include "sdk/monitor/report/report.h"

#define FEWEST_TO_SWEEP 16

static KW_PLAIN struct kw_twin *records;
static KW_PLAIN size_t live, live_after_sweep;
/* The user of a record that is being looked over. It has it only briefly. */
static const char sweeper;

/* The start of the next word in which the two differ, or "size" and more. */
static size_t next_change(const void *a, const void *b, size_t at, size_t size)
{
    at += at < size ? kw_same_bytes((const char *)a + at, (const char *)b + at, size - at) : 0;
    return at < size ? at & -sizeof(uintptr_t) : size;
}

void kw_twin_load(struct kw_twin *twin)
{
    const char *original = (const char *)twin->original.start;
    size_t size = twin->original.size;
    for (size_t at = 0; (at = next_change(original, twin->shadow, at, size)) < size;
         at += sizeof(uintptr_t)) {
        if (size - at >= sizeof(uintptr_t)) {
            kw_twin_put(twin, at,
                        *(kw_loose_word *)(twin->shadow + at) =
                            *(const kw_loose_word *)(original + at));
            continue;
        }
        memcpy(twin->shadow + at, original + at, size - at);
        memcpy(twin->before + at, twin->shadow + at, size - at);
        memcpy((char *)twin->start + at, twin->shadow + at, size - at);
    }
}

static const struct kw_rule *rule_at(const struct kw_twin *twin, const struct kw_rule *rule,
                                     size_t at)
{
    kw_each_rule (field, twin->domain, rule->nested) {
        if (field->place == at && field->kind != KW_RULE_DESCRIPTOR)
            return field;
    }
    return NULL;
}

/* Another thread may be writing the bytes beside these. */
static void give_back_bytes(struct kw_twin *twin, size_t at, size_t end)
{
    for (const char *bytes = (const char *)twin->start; at < end; at++) {
        char byte = bytes[at];
        if (byte != twin->before[at])
            ((volatile char *)twin->original.start)[at] = twin->shadow[at] = twin->before[at] =
                byte;
    }
}

void kw_twin_give_back(struct kw_lending *lending, const struct kw_item *item, bool is_last)
{
    struct kw_twin *twin = item->twin;
    size_t size = twin->original.size;
    for (size_t at = 0; (at = next_change((void *)twin->start, twin->before, at, size)) < size;
         at += sizeof(uintptr_t)) {
        uintptr_t value =
            size - at < sizeof(uintptr_t) ? 0 : KW_ONCE(*(kw_loose_word *)(twin->start + at));
        const struct kw_rule *field = rule_at(twin, item->rule, at);
        const struct kw_item *copy = kw_copy_at(lending, value);
        if (!field && !copy) {
            give_back_bytes(twin, at, kw_min(at + sizeof(uintptr_t), size));
            continue;
        }
        kw_loose_word *original = (kw_loose_word *)(twin->original.start + at);
        unsigned kind = field ? field->kind : 0;
        if (kind == KW_RULE_FIXED)
            kw_reject(lending,
                      &(struct kw_item){.rule = field, .argument = item->argument, .fields = 1},
                      "changed a fixed field", "if it may, change the profile's rule");
        if (kind == KW_RULE_CALLBACK)
            (void)kw_diverted(twin->domain, field,
                              kw_contains(twin->domain->arena, value) ? value : 0);
        /* The program's own hook stays. The library's default stays in the twin. */
        if (kind != KW_RULE_HOOK || !*original)
            *original = *(kw_loose_word *)(twin->shadow + at) =
                copy ? kw_original_at(copy, value) : value;
        /* A pointer into a copy that is about to go must become the program's in the twin too. */
        if (!copy || (copy->twin && copy->twin->lasts))
            *(kw_loose_word *)(twin->before + at) = value;
        else if (is_last)
            kw_twin_put(twin, at, *original);
    }
}

static void fill(struct kw_twin *twin)
{
    size_t size = twin->original.size;
    twin->start = kw_between_margins(twin->block.start, twin->original);
    kw_copy_bytes(twin->shadow, (const void *)twin->original.start, size);
    kw_copy_bytes(twin->before, twin->shadow, size);
    kw_copy_bytes((void *)twin->start, twin->shadow, size);
}

static void set_open(const struct kw_twin *twin, bool is_open)
{
    if (twin->is_checked)
        kw_runtime_protect(twin->domain, twin->block, is_open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

static uintptr_t state_in(const struct kw_twin *twin, uintptr_t fields)
{
    size_t state = twin->rule->state;
    return state < twin->original.size ? kw_peek(fields + state, sizeof(uintptr_t)) : 1;
}

/* The program has used its memory for something else, or has unmapped it. */
static bool is_dropped(const struct kw_twin *twin)
{
    return state_in(twin, twin->original.start) != state_in(twin, (uintptr_t)twin->shadow);
}

static void discard(struct kw_twin *twin)
{
    if (twin->is_checked)
        kw_runtime_free_pages(twin->domain, twin->block);
    else
        kw_runtime_resize(twin->domain, twin->block.start, 0);
    kw_libc.free(twin->shadow);
    kw_note_drop(kw_note(twin->domain, KW_NOTE_TWIN, twin->original.start, 0));
    kw_watch_struct(twin->original.start, -1);
    twin->original.start = 0;
    __atomic_sub_fetch(&live, 1, __ATOMIC_RELAXED);
}

static void clean_up(struct kw_twin *twin)
{
    const struct kw_domain *domain = twin->domain;
    size_t name = kw_detail_of(domain, twin->rule)->cleanup;
    set_open(twin, true);
    if (name)
        kw_runtime_run(domain, kw_runtime_function(domain, kw_profile_text(domain, name)),
                       twin->start, 0);
    discard(twin);
}

static bool claim(struct kw_twin *twin, const void *user)
{
    return !twin->user && __sync_bool_compare_and_swap(&twin->user, NULL, user);
}

static void let_go(struct kw_twin *twin)
{
    __atomic_store_n(&twin->user, NULL, __ATOMIC_RELEASE);
}

void kw_twins_sweep(struct kw_range freed)
{
    for (struct kw_twin *twin = KW_ONCE(records); twin; twin = twin->next) {
        uintptr_t start = KW_ONCE(twin->original.start);
        if (!start || (freed.size && !kw_contains(freed, start)) || !claim(twin, &sweeper))
            continue;
        if (twin->original.start == start && kw_detail_of(twin->domain, twin->rule)->cleanup &&
            (freed.size || is_dropped(twin)))
            clean_up(twin);
        let_go(twin);
    }
}

static void *allocated(const struct kw_domain *domain, size_t size)
{
    void *block = kw_libc.realloc(NULL, size);
    if (!block)
        kw_crash("no memory for a call into domain \"%s\"", domain->rule->name);
    return block;
}

static struct kw_twin *free_record(const struct kw_domain *domain)
{
    struct kw_twin *twin = KW_ONCE(records);
    for (; twin; twin = twin->next) {
        if (twin->original.start || !claim(twin, &kw_local))
            continue;
        if (!twin->original.start)
            return twin;
        let_go(twin);
    }
    twin = allocated(domain, sizeof(*twin));
    *twin = (struct kw_twin){.user = &kw_local, .lasts = true};
    do
        twin->next = KW_ONCE(records);
    while (!__sync_bool_compare_and_swap(&records, twin->next, twin));
    return twin;
}

static struct kw_twin *make_lasting(struct kw_lending *lending, const struct kw_item *item)
{
    const struct kw_domain *domain = lending->crossing->domain;
    size_t size = item->original.size;
    if (__atomic_add_fetch(&live, 1, __ATOMIC_RELAXED) >
        live_after_sweep + live_after_sweep / 4 + FEWEST_TO_SWEEP) {
        kw_twins_sweep((struct kw_range){0});
        live_after_sweep = live;
    }
    struct kw_twin *twin = free_record(domain);
    twin->block = (struct kw_range){0, size + KW_COPY_OVERHEAD};
    if (item->is_checked)
        twin->block = kw_runtime_pages(domain, KW_AREA_SPARE, twin->block.size);
    else
        twin->block.start = kw_runtime_resize(domain, 0, twin->block.size);
    if (!twin->block.start)
        kw_reject(lending, item, "has no room for a copy of a struct", "raise max-size");
    twin->shadow = allocated(domain, 2 * size);
    twin->before = twin->shadow + size;
    twin->domain = domain;
    twin->rule = item->rule;
    twin->is_checked = item->is_checked;
    twin->original = item->original;
    kw_watch_struct(twin->original.start, 1);
    fill(twin);
    *kw_note(domain, KW_NOTE_TWIN, item->original.start, 0) = (uintptr_t)twin;
    return twin;
}

static struct kw_twin *make_passing(struct kw_lending *lending, const struct kw_item *item)
{
    struct kw_strand *strand = lending->crossing->strand;
    size_t size = item->original.size;
    struct kw_range block = {0, size + KW_COPY_OVERHEAD};
    if (item->is_checked)
        block = kw_runtime_pages(strand->domain, KW_AREA_RING, block.size);
    else
        block.start = (uintptr_t)kw_pile_take(strand, KW_LIBRARYS, block.size);
    if (!block.start)
        return NULL;
    struct kw_twin *twin = kw_pile_take(strand, KW_PROGRAMS, sizeof(*twin) + 2 * size);
    *twin = (struct kw_twin){.original = item->original,
                             .shadow = (char *)(twin + 1),
                             .before = (char *)(twin + 1) + size,
                             .block = block,
                             .rule = item->rule,
                             .domain = strand->domain,
                             .uses = 1,
                             .is_checked = item->is_checked};
    fill(twin);
    return twin;
}

static struct kw_twin *lasting_at(const struct kw_domain *domain, uintptr_t address)
{
    const uintptr_t *note = kw_note_find(domain, KW_NOTE_TWIN, address);
    return note ? (struct kw_twin *)KW_ONCE(*note) : NULL;
}

const struct kw_rule *kw_twin_rule(const struct kw_domain *domain, uintptr_t address)
{
    struct kw_twin *twin = live ? lasting_at(domain, address) : NULL;
    bool is_own = twin && twin->user == &kw_local;
    if (!twin || (!is_own && !claim(twin, &sweeper)))
        return NULL;
    const struct kw_rule *rule =
        twin->original.start == address && !is_dropped(twin) ? twin->rule : NULL;
    if (!is_own)
        let_go(twin);
    return rule;
}

struct kw_twin *kw_twin_take(struct kw_lending *lending, const struct kw_item *item)
{
    const struct kw_domain *domain = lending->crossing->domain;
    kw_each_item (other, lending) {
        if (other->twin && other->original.start == item->original.start &&
            other->original.size >= item->original.size) {
            other->twin->uses++;
            return other->twin;
        }
    }
    if (item->rule->state == KW_STATE_NONE)
        return make_passing(lending, item);
    struct kw_twin *twin;
    while ((twin = lasting_at(domain, item->original.start)) && twin->user != &kw_local) {
        const void *user = KW_ONCE(twin->user);
        if (user && user != &sweeper)
            return NULL;
        if (!claim(twin, &kw_local)) {
            kw_syscall(SYS_sched_yield);
            continue;
        }
        bool is_same = twin->original.start == item->original.start && twin->domain == domain;
        if (is_same && (twin->original.size < item->original.size ||
                        (kw_detail_of(domain, twin->rule)->cleanup && is_dropped(twin))))
            clean_up(twin);
        else if (is_same)
            set_open(twin, true);
        if (!is_same || !twin->original.start)
            let_go(twin);
    }
    if (twin)
        kw_twin_load(twin);
    else
        twin = make_lasting(lending, item);
    if (item->original.size == twin->original.size)
        twin->rule = item->rule;
    twin->uses++;
    return twin;
}

void kw_twin_release(struct kw_lending *lending, const struct kw_item *item)
{
    struct kw_twin *twin = item->twin;
    kw_check_margins(lending, item, (struct kw_range){twin->start, twin->original.size});
    if (--twin->uses)
        return;
    if (twin->is_checked)
        kw_note_ended(lending, item, twin->block);
    if (!twin->lasts) {
        if (twin->is_checked)
            kw_runtime_free_pages(twin->domain, twin->block);
        return;
    }
    if (state_in(twin, (uintptr_t)twin->shadow))
        set_open(twin, false);
    else
        discard(twin);
    let_go(twin);
}
