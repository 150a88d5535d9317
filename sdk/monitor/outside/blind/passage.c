/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/blind/passage.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/outside/confined/instance.h"

void kw_refuse_at(const struct kw_spot *spot, const struct kw_rule *rule, const char *what)
{
    const struct kw_detour *detour = spot->passage->detour;
    const struct kw_domain *domain = detour->domain;
    const struct kw_rule *argument = spot->argument;
    const char *field = kw_profile_text(domain, kw_detail_of(domain, rule)->name);
    const char *name = kw_profile_text(domain, kw_detail_of(domain, argument)->name);
    bool is_field = !kw_same(field, name);
    bool is_result = argument->place == KW_PLACE_RESULT;
    bool is_own = (size_t)(argument - kw_rules_of(kw_profile_of(domain))) - detour->rules.first <
                  detour->rules.count;
    kw_stop(&(struct kw_violation){.cause = KW_CAUSE_GATE,
                                   .domain = domain,
                                   .code = detour->target & ~KW_UNRESOLVED,
                                   .detail = detour->name},
            "was stopped, since %s in confined domain \"%s\" %s, at %s%s%s%s%s,", detour->name,
            domain->rule->name, what, is_field ? "field " : "", is_field ? field : "",
            is_field ? " of " : "",
            is_result ? "its result"
            : is_own  ? "parameter "
                      : "a callback's parameter ",
            is_result ? "" : name);
}

void kw_expect(const struct kw_spot *spot, const struct kw_rule *rule)
{
    size_t expected = kw_detail_in(spot->passage, rule)->expected;
    if (expected && kw_applies(&spot->values, rule) && !kw_evaluate(&spot->values, expected))
        kw_refuse_at(spot, rule, "gave a value that its profile doesn't expect");
}

uintptr_t kw_lent_as(const struct kw_spot *spot, const struct kw_rule *rule, uintptr_t inside)
{
    const struct kw_piece *first = NULL;
    kw_each_piece (piece, spot->passage)
        first = !first && piece->rule->kind == KW_RULE_OUT ? piece : first;
    if (!first || first->inside != inside)
        kw_refuse_at(spot, rule, "handed back other memory than it was lent");
    return first->original.start;
}

void kw_few_add(const struct kw_spot *spot, const struct kw_rule *rule, struct kw_few *few,
                uintptr_t item)
{
    if (few->count == KW_FEW)
        kw_refuse_at(spot, rule, "has over 8 callbacks or blocks in one call");
    few->items[few->count++] = item;
}

void kw_few_free(struct kw_few *few, size_t first)
{
    while (few->count > first)
        kw_libc.free((void *)few->items[--few->count]);
}

void *kw_allocate(const struct kw_spot *spot, const struct kw_rule *rule, size_t size)
{
    void *block = size <= KW_AREA_SIZE ? kw_libc.realloc(NULL, kw_max(size, 1)) : NULL;
    if (!block)
        kw_refuse_at(spot, rule, "needs more memory than the program has");
    return block;
}

void *kw_spare_take(const struct kw_spot *spot, const struct kw_rule *rule, size_t size)
{
    struct kw_passage *passage = spot->passage;
    struct kw_spare *spare = &passage->spare;
    if (size <= sizeof(passage->room) - spare->used) {
        char *start = passage->room + spare->used;
        spare->used += (size + 15) & -16UL;
        return start;
    }
    struct kw_spill *spill = kw_allocate(spot, rule, sizeof(*spill) + kw_min(size, KW_AREA_SIZE));
    spill->next = spare->spills;
    spare->spills = spill;
    return spill->bytes;
}

void kw_spare_return(struct kw_passage *passage, struct kw_spare mark)
{
    for (struct kw_spill *spill; (spill = passage->spare.spills) != mark.spills;
         kw_libc.free(spill))
        passage->spare.spills = spill->next;
    passage->spare = mark;
}
