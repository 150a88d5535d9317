/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/blind/calls.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/outside/blind/inward.h"
#include "sdk/monitor/outside/blind/results.h"
#include "sdk/monitor/outside/blind/things.h"
#include "sdk/monitor/outside/blind/trays.h"
#include "sdk/monitor/outside/confined/entering.h"
#include "sdk/monitor/outside/confined/lending.h"
#include "sdk/monitor/outside/confined/methods.h"
#include "sdk/monitor/outside/confined/recovery.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/strands.h"

/* Of a call that only shared the instance with the one that made it fail. */
#define MOST_TRIES 16

static bool is_current(const struct kw_passage *passage)
{
    return passage->instance == kw_runtimes[passage->crossing.domain->number].instance;
}

/* Gives back all that the call has, however it ended. */
static void clear(struct kw_passage *passage)
{
    const struct kw_domain *domain = passage->crossing.domain;
    passage->is_held = passage->is_held || kw_instance_hold(domain);
    if (passage->is_held && is_current(passage))
        kw_trays_return(passage);
    if (passage->is_held)
        kw_instance_release(domain);
    kw_each_piece (piece, passage) {
        if (piece->twin && piece->is_new)
            kw_thing_end(piece->twin);
        else if (piece->twin)
            __atomic_sub_fetch(&piece->twin->users, 1, __ATOMIC_RELEASE);
    }
    kw_few_free(&passage->gifts, 0);
    kw_spare_return(passage, (struct kw_spare){0});
}

void kw_blind_abandon(struct kw_crossing *crossing)
{
    if (crossing->passage)
        clear(crossing->passage);
}

static void pass(struct kw_passage *passage, struct kw_call *call, uintptr_t target)
{
    int *librarys_error = passage->crossing.strand->error;
    uintptr_t stack[KW_STACK_WORDS] = {0};
    struct kw_call inside = {.stack = stack};
    kw_hand_in(passage, call, &inside);
    *librarys_error = 0;
    kw_confined_enter(&passage->crossing, &inside, target);
    int error = KW_ONCE(*librarys_error);
    uintptr_t result = kw_check_results(passage, inside.results[0]);
    if (kw_has_failed(passage->crossing.domain))
        kw_escape(&passage->crossing);
    kw_call_take_results(call, &inside);
    call->results[0] = kw_commit(passage, result);
    const struct kw_rule *rule = passage->result_rule;
    if (!rule || rule->kind != KW_RULE_NUMBER || rule->constant <= sizeof(result))
        call->results[1] = 0;
    passage->error = error;
}

static __attribute__((noinline)) bool try_to_pass(struct kw_passage *passage, struct kw_call *call,
                                                  uintptr_t target)
{
    if (__builtin_setjmp(passage->crossing.escape))
        return false;
    pass(passage, call, target);
    return true;
}

enum outcome { PASSED, FAILED, MAY_TRY_AGAIN };

static enum outcome attempt(struct kw_passage *passage, struct kw_call *call)
{
    const struct kw_domain *domain = passage->detour->domain;
    struct kw_crossing *crossing = &passage->crossing;
    if (!kw_instance_await(domain))
        return FAILED;
    kw_runtime_refresh(domain);
    uintptr_t target = kw_target_of(passage->detour);
    struct kw_strand *strand = kw_own_strand(domain);
    if (!strand || kw_has_failed(domain)) {
        kw_instance_release(domain);
        return MAY_TRY_AGAIN;
    }
    size_t strings =
        kw_local.crossing && kw_local.crossing->passage ? kw_local.crossing->strings : 0;
    passage->subject = NULL;
    passage->callbacks.count = passage->gifts.count = passage->replaced.count =
        passage->piece_count = 0;
    passage->spare = (struct kw_spare){0};
    passage->first_tray = kw_piles_of(strand)->trays_used;
    passage->instance = kw_runtimes[domain->number].instance;
    passage->is_held = true;
    passage->has_effects = false;
    kw_confined_begin(crossing, strand);
    crossing->function = passage->detour->name;
    crossing->passage = passage;
    crossing->strings = strings;
    crossing->is_culprit = false;

    bool has_passed = try_to_pass(passage, call, target);
    bool was_shared = !crossing->is_culprit && !passage->has_effects && kw_has_failed(domain);
    kw_crossing_end(crossing);
    clear(passage);
    kw_confined_finish(crossing);
    return has_passed ? PASSED : was_shared ? MAY_TRY_AGAIN : FAILED;
}

void kw_blind_call(const struct kw_detour *detour, struct kw_call *call)
{
    const struct kw_domain *domain = detour->domain;
    struct kw_passage passage;
    int error = *kw_local.error;
    passage.crossing.domain = domain;
    passage.detour = detour;
    kw_arguments_of(call, passage.arguments);
    enum outcome outcome = attempt(&passage, call);
    for (size_t tries = 1; outcome == MAY_TRY_AGAIN &&
                           (tries < MOST_TRIES || !kw_failure_of(&passage, call->results));
         tries++)
        outcome = attempt(&passage, call);

    if (outcome != PASSED && !kw_failure_of(&passage, call->results))
        kw_fault(
            &(struct kw_violation){.cause = KW_CAUSE_GATE,
                                   .domain = domain,
                                   .code = call->stack[-1],
                                   .detail = detour->name},
            "can't go on, since %s in confined domain \"%s\" has failed (if it has a result for "
            "that, add \"fails VALUE\" to its rule),",
            detour->name, domain->rule->name);
    kw_end_arguments(&passage, outcome != PASSED);
    /* What the instance had seen is wiped now, and not at the next call. */
    if (outcome != PASSED && kw_instance_await(domain))
        kw_instance_release(domain);
    *kw_local.error = outcome != PASSED ? ENOTRECOVERABLE : passage.error ? passage.error : error;
}
