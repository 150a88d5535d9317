/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/blind/things.h"

#include "sdk/monitor/outside/confined/drops.h"
#include "sdk/monitor/outside/confined/recovery.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/sizes.h"

#define MAX_THINGS (1U << 20)
#define FEWEST_TO_SWEEP 16
#define SWEPT (INT32_MIN / 2)

/* Number 0 is never used. */
static KW_PLAIN struct kw_thing *things;
static KW_PLAIN uint32_t made;
/* The first free record's number, and above that a count of changes. */
static KW_PLAIN uint64_t free_list;
static KW_PLAIN size_t twins, twins_after_sweep;

static struct kw_thing *free_record(void)
{
    for (uint64_t head; (uint32_t)(head = KW_ONCE(free_list));) {
        struct kw_thing *thing = &things[(uint32_t)head];
        if (__sync_bool_compare_and_swap(&free_list, head,
                                         ((head | UINT32_MAX) + 1) | thing->next_free))
            return thing;
    }
    if (!things) {
        struct kw_range pages = {0, MAX_THINGS * sizeof(*things)};
        pages.start = (uintptr_t)kw_map_anonymous(pages.size, PROT_READ | PROT_WRITE);
        if (kw_failed((long)pages.start))
            return NULL;
        kw_syscall(SYS_madvise, pages.start, pages.size, MADV_NOHUGEPAGE);
        if (!__sync_bool_compare_and_swap(&things, NULL, (struct kw_thing *)pages.start))
            kw_unmap(pages);
    }
    uint32_t number = __atomic_add_fetch(&made, 1, __ATOMIC_SEQ_CST);
    return number < MAX_THINGS ? &things[number] : NULL;
}

struct kw_thing *kw_thing_make(const struct kw_domain *domain, uintptr_t inside)
{
    struct kw_thing *thing = free_record();
    if (!thing)
        kw_crash("has over a million objects in domain \"%s\"", domain->rule->name);
    *thing = (struct kw_thing){
        .inside = inside, .domain = domain, .instance = kw_runtimes[domain->number].instance};
    return thing;
}

const struct kw_tag *kw_tag_find(const struct kw_thing *thing, uintptr_t key)
{
    const struct kw_tag *tag = thing->tags;
    while (tag && tag->key != key)
        tag = tag->next;
    return tag;
}

struct kw_tag *kw_tag_of(struct kw_thing *thing, uintptr_t key)
{
    struct kw_tag *tag = (struct kw_tag *)kw_tag_find(thing, key);
    if (tag)
        return tag;
    tag = kw_libc.realloc(NULL, sizeof(*tag));
    if (!tag)
        kw_crash("no memory for a call into domain \"%s\"", thing->domain->rule->name);
    *tag = (struct kw_tag){.next = thing->tags, .key = key};
    return thing->tags = tag;
}

void kw_twin_place(struct kw_thing *twin, uintptr_t original)
{
    if (twin->original == original)
        return;
    if (twin->original)
        kw_watch_struct(twin->original, -1);
    if (original)
        kw_watch_struct(original, 1);
    __atomic_add_fetch(&twins, !twin->original - !original, __ATOMIC_RELAXED);
    twin->original = original;
}

void kw_thing_end(struct kw_thing *thing)
{
    kw_twin_place(thing, 0);
    for (struct kw_tag *tag; (tag = thing->tags); kw_libc.free(tag)) {
        thing->tags = tag->next;
        kw_libc.free(tag->block);
    }
    thing->domain = NULL;
    uint64_t head;
    do
        thing->next_free = (uint32_t)(head = KW_ONCE(free_list));
    while (!__sync_bool_compare_and_swap(&free_list, head,
                                         ((head | UINT32_MAX) + 1) | (uint64_t)(thing - things)));
}

struct kw_thing *kw_thing_at(const struct kw_domain *domain, uintptr_t value)
{
    size_t offset = value - (uintptr_t)things;
    struct kw_thing *thing = (struct kw_thing *)value;
    return things && offset < MAX_THINGS * sizeof(*things) && offset % sizeof(*things) == 0 &&
                   thing->domain == domain
               ? thing
               : NULL;
}

bool kw_thing_is_dead(const struct kw_thing *thing)
{
    return thing->instance != kw_runtimes[thing->domain->number].instance;
}

struct kw_thing *kw_twin_held_by(const struct kw_domain *domain, const struct kw_rule *rule,
                                 uintptr_t fields)
{
    kw_each_rule (field, domain, rule->nested) {
        struct kw_thing *twin =
            field->kind == KW_RULE_HELD
                ? kw_thing_at(domain, *(const kw_loose_word *)(fields + field->place))
                : NULL;
        if (twin && twin->rule && twin->rule->constant == rule->constant)
            return twin;
    }
    return NULL;
}

static bool is_dropped(const struct kw_thing *twin)
{
    return !kw_is_there((struct kw_range){twin->original, twin->rule->constant}) ||
           kw_twin_held_by(twin->domain, twin->rule, twin->original) != twin;
}

static void clean_up(struct kw_thing *twin, size_t name)
{
    const struct kw_domain *domain = twin->domain;
    if (kw_instance_hold(domain)) {
        if (!kw_thing_is_dead(twin)) {
            kw_runtime_run(domain, kw_runtime_function(domain, kw_profile_text(domain, name)),
                           twin->inside, 0);
            kw_runtime_resize(domain, twin->inside, 0);
        }
        kw_instance_release(domain);
    }
    /* The program may only have moved the struct, and still use its "new" blocks. */
    for (struct kw_tag *tag = twin->tags; tag; tag = tag->next)
        tag->block = NULL;
    kw_thing_end(twin);
}

void kw_things_sweep(struct kw_range freed)
{
    if (!twins ||
        (!freed.size && twins <= twins_after_sweep + twins_after_sweep / 4 + FEWEST_TO_SWEEP))
        return;
    for (struct kw_thing *twin = things + 1; twin <= things + kw_min(made, MAX_THINGS - 1);
         twin++) {
        uintptr_t original = KW_ONCE(twin->original);
        if (!original || (freed.size && !kw_contains(freed, original)) ||
            !__sync_bool_compare_and_swap(&twin->users, 0, SWEPT))
            continue;
        size_t name =
            twin->original == original ? kw_detail_of(twin->domain, twin->rule)->cleanup : 0;
        if (name && (freed.size || is_dropped(twin)))
            clean_up(twin, name);
        else
            __atomic_sub_fetch(&twin->users, SWEPT, __ATOMIC_RELEASE);
    }
    if (!freed.size)
        twins_after_sweep = twins;
}
