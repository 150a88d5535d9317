/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/strays.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/outside/confined/in_place.h"
#include "sdk/monitor/outside/confined/twins.h"
#include "sdk/monitor/report/findings.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/tally.h"

#define RECENT 256
/* No buffer is taken to be larger. */
#define FARTHEST (1UL << 30)
#define BUSY_STEPS 32
/* In audit mode, a stray of more than so many bytes is lent by whole pages, which cost no steps. */
#define EXACT_BYTES 512

/* Threads may tear these, which could only spoil a message. */
static KW_PLAIN struct ended {
    struct kw_range bytes;
    const struct kw_detour *detour;
    const struct kw_rule *argument, *field;
} ended[RECENT];
static KW_PLAIN size_t ended_count;

struct past_call {
    uintptr_t arguments[KW_MAX_ARGUMENTS];
    uintptr_t pointed[KW_MAX_ARGUMENTS];
};
static KW_PLAIN struct past_call *past_calls; /* By detour. */

struct blame {
    const struct kw_detour *detour;
    const uintptr_t *arguments;
    size_t argument;
    int field;
    size_t distance;
    bool is_kept;
};

static const char *describe(char *text, size_t size, const struct kw_domain *domain,
                            const struct kw_rule *argument, const struct kw_rule *field)
{
    const char *field_name =
        field ? kw_profile_text(domain, kw_detail_of(domain, field)->name) : "";
    const char *name = kw_profile_text(domain, kw_detail_of(domain, argument)->name);
    size_t length = 0;
    if (field)
        length = *field_name ? kw_format(text, size, "field %s of ", field_name)
                             : kw_format(text, size, "field %lu of ", (unsigned long)field->place);
    if (*name)
        kw_format(text + length, size - length, "parameter %s", name);
    else
        kw_format(text + length, size - length, "argument %lu", argument->place + 1UL);
    return text;
}

static void tally_rule(enum kw_finding_kind kind, const struct kw_detour *detour,
                       const struct kw_rule *argument, const struct kw_rule *field)
{
    struct kw_finding finding = {
        .kind = kind, .argument = (uint8_t)argument->place, .field = field ? field->place : -1};
    kw_copy_text(finding.function, sizeof(finding.function), detour->name);
    kw_tally_finding(&finding);
}

void kw_reject(const struct kw_lending *lending, const struct kw_item *item, const char *what,
               const char *remedy)
{
    const struct kw_detour *detour = lending->detour;
    char place[KW_TEXT_SIZE] = "its result";
    if (item)
        describe(place, sizeof(place), detour->domain, item->argument,
                 item->fields ? item->rule : NULL);
    if (item)
        tally_rule(KW_FOUND_MISRULE, detour, item->argument, item->fields ? item->rule : NULL);
    kw_fault(&(struct kw_violation){.cause = KW_CAUSE_GATE,
                                    .domain = detour->domain,
                                    .code = detour->target,
                                    .detail = detour->name},
             "was stopped, since %s in confined domain \"%s\" %s, at %s (%s),", detour->name,
             detour->domain->rule->name, what, place, remedy);
}

void kw_note_ended(const struct kw_lending *lending, const struct kw_item *item,
                   struct kw_range bytes)
{
    ended[ended_count++ % RECENT] =
        (struct ended){bytes, lending->detour, item->argument, item->fields ? item->rule : NULL};
}

static const struct ended *ended_at(uintptr_t address)
{
    for (size_t age = 1; age <= RECENT; age++) {
        const struct ended *loan = &ended[(ended_count - age) % RECENT];
        if (kw_contains(loan->bytes, address))
            return loan;
    }
    return NULL;
}

void kw_note_call(const struct kw_lending *lending)
{
    if (kw_tally)
        __atomic_add_fetch(&kw_tally->domains[lending->detour->domain->number].calls, 1,
                           __ATOMIC_RELAXED);
    if (!past_calls) {
        long start = kw_map_anonymous(KW_MAX_ENTRIES * sizeof(*past_calls), PROT_READ | PROT_WRITE);
        if (kw_failed(start))
            return;
        past_calls = (struct past_call *)start;
    }
    struct past_call *call = &past_calls[lending->detour - kw_detours];
    memcpy(call->arguments, lending->arguments, sizeof(call->arguments));
    /* Each wild word costs a fault, so only for the arguments that a rule says are pointers. */
    kw_each_rule (rule, lending->detour->domain, lending->rules) {
        if (kw_tally && rule->place < KW_MAX_ARGUMENTS && rule->kind == KW_RULE_OUT)
            call->pointed[rule->place] = kw_peek(call->arguments[rule->place], sizeof(uintptr_t));
    }
}

static void consider(struct blame *best, struct blame other, uintptr_t pointer, uintptr_t address)
{
    other.distance = address - pointer;
    if (pointer >= KW_PAGE && other.distance < best->distance)
        *best = other;
}

/* A word on the stack may be no argument at all, so it counts only if little else does. */
static void consider_call(struct blame *best, const struct kw_detour *detour,
                          const uintptr_t *arguments, uintptr_t address, bool is_kept)
{
    for (size_t i = 0; i < KW_MAX_ARGUMENTS; i++) {
        if (i < KW_CALL_REGISTERS || arguments[i] == address || best->distance > KW_PAGE)
            consider(best, (struct blame){detour, arguments, i, -1, 0, is_kept}, arguments[i],
                     address);
    }
}

static void consider_fields(struct blame *best, const struct kw_lending *lending, uintptr_t address)
{
    const struct kw_domain *domain = lending->detour->domain;
    kw_each_rule (rule, domain, lending->rules) {
        size_t size = kw_is_struct(domain, rule) ? rule->constant : sizeof(uintptr_t);
        if (rule->place >= KW_MAX_ARGUMENTS || rule->kind < KW_RULE_IN || rule->kind > KW_RULE_OUT)
            continue;
        struct blame blame = {lending->detour, lending->arguments, rule->place, -1, 0, false};
        uintptr_t fields = lending->arguments[rule->place];
        consider(best, blame, fields, address);
        for (blame.field = 0; blame.field + sizeof(fields) <= size; blame.field += sizeof(fields))
            consider(best, blame, kw_peek(fields + (size_t)blame.field, sizeof(fields)), address);
    }
}

/* The pointer that lies nearest below the address: a field, an argument, or an earlier argument. */
static struct blame blame_for(const struct kw_crossing *crossing, uintptr_t address)
{
    const struct kw_lending *lending = crossing->lending;
    struct blame best = {.argument = KW_NO_ARGUMENT, .field = -1, .distance = FARTHEST};
    if (lending) {
        best.detour = lending->detour;
        best.arguments = lending->arguments;
        consider_fields(&best, lending, address);
        consider_call(&best, lending->detour, lending->arguments, address, false);
    }
    for (size_t i = 0; past_calls && best.distance && i < kw_detour_count; i++) {
        if (kw_detours[i].domain == crossing->domain && past_calls[i].arguments[0])
            consider_call(&best, &kw_detours[i], past_calls[i].arguments, address, true);
    }
    return best;
}

static void tally(struct blame blame, enum kw_finding_kind kind, uint64_t number, const char *text)
{
    if (!kw_tally)
        return;
    struct kw_finding finding = {.kind = kind,
                                 .argument = (uint8_t)blame.argument,
                                 .kept = blame.is_kept,
                                 .field = blame.field,
                                 .number = number};
    kw_copy_text(finding.text, sizeof(finding.text), text);
    if (blame.detour && past_calls) {
        kw_copy_text(finding.function, sizeof(finding.function), blame.detour->name);
        memcpy(finding.arguments, blame.arguments, sizeof(finding.arguments));
        memcpy(finding.pointed, past_calls[blame.detour - kw_detours].pointed,
               sizeof(finding.pointed));
    }
    kw_tally_finding(&finding);
}

void kw_note_busy(const struct kw_crossing *crossing, uintptr_t start, size_t steps)
{
    if (kw_tally && steps > BUSY_STEPS)
        tally(blame_for(crossing, start), KW_FOUND_BUSY, steps, "");
}

static bool names(uintptr_t argument, const char *path)
{
    size_t length = 0;
    while (length < KW_PAGE && kw_peek(argument + length, 1))
        length++;
    return length && length == strlen(path) && memcmp((const void *)argument, path, length) == 0;
}

static bool find_argument(struct blame *blame, uintptr_t value, bool is_path)
{
    for (size_t i = 0; i < KW_CALL_REGISTERS; i++) {
        uintptr_t argument = blame->arguments[i];
        if (is_path ? names(argument, (const char *)value)
                    : (value >> 32 ? argument : (uint32_t)argument) == value) {
            blame->argument = i;
            return true;
        }
    }
    return false;
}

void kw_note_finding(const struct kw_crossing *crossing, enum kw_finding_kind kind, uint64_t number,
                     uintptr_t value, const char *text)
{
    const struct kw_lending *lending = crossing->lending;
    bool is_path = kind == KW_FOUND_READ_PATH || kind == KW_FOUND_WRITE_PATH;
    struct blame blame = {lending ? lending->detour : NULL,
                          lending ? lending->arguments : NULL,
                          KW_NO_ARGUMENT,
                          -1,
                          0,
                          false};
    bool is_settled =
        !kw_tally || kind >= KW_FOUND_SYSCALL || (lending && find_argument(&blame, value, is_path));
    /* A small number is in too many calls to tell. */
    for (size_t i = 0;
         !is_settled && past_calls && kind != KW_FOUND_DESCRIPTOR && i < kw_detour_count; i++) {
        struct blame earlier = {&kw_detours[i], past_calls[i].arguments, 0, -1, 0, true};
        is_settled =
            kw_detours[i].domain == crossing->domain && find_argument(&earlier, value, is_path);
        blame = is_settled ? earlier : blame;
    }
    tally(blame, kind, number, text);
}

/* The last of those at the place that lends bytes, or else one that stands for none. */
static struct kw_rule rule_at(const struct kw_domain *domain, struct kw_rules rules, size_t place)
{
    struct kw_rule found = {.place = (uint16_t)place};
    kw_each_rule (rule, domain, rules)
        found = rule->place == place && found.kind != KW_RULE_OUT ? *rule : found;
    return found;
}

static void explain(char *text, size_t size, const struct kw_crossing *crossing, struct blame blame,
                    uintptr_t address)
{
    const struct kw_domain *domain = crossing->domain;
    const struct ended *loan = blame.distance || blame.is_kept ? ended_at(address) : NULL;
    bool is_described = crossing->lending && !blame.is_kept;
    struct kw_rule argument = rule_at(
        domain, is_described ? crossing->lending->rules : (struct kw_rules){0}, blame.argument);
    struct kw_rule field = rule_at(domain, argument.nested, (size_t)blame.field);
    bool is_short = (blame.field < 0 ? argument : field).kind == KW_RULE_OUT;
    char place[KW_TEXT_SIZE];
    /* The same memory may have been lent before, and now be overrun. */
    if (loan && !(is_short && blame.distance <= KW_PAGE)) {
        kw_format(
            text, size,
            "which %s was lent for one call, at %s (if it may keep it, add \"kept\" to that rule)",
            loan->detour->name,
            describe(place, sizeof(place), domain, loan->argument, loan->field));
        return;
    }
    if (blame.argument == KW_NO_ARGUMENT) {
        kw_format(text, size, "in %s, where no argument leads",
                  blame.detour ? blame.detour->name : "a constructor or a thread");
        return;
    }
    describe(place, sizeof(place), domain, &argument, blame.field < 0 ? NULL : &field);
    kw_format(text, size, "%lu bytes into %s of %s (if it may, give %s)", blame.distance, place,
              blame.detour->name,
              blame.is_kept ? "it the rule \"out SIZE kept\""
              : is_short    ? "that rule a larger size"
                            : "it the rule \"out SIZE\"");
}

/* Audit mode. A loan that ends just before the bytes grows, so that there are few. */
static void lend_anyway(struct kw_crossing *crossing, struct kw_range bytes, size_t distance)
{
    if (distance > EXACT_BYTES)
        bytes = kw_between(kw_page_down(bytes.start), kw_page_up(kw_end(bytes)));
    kw_each_lent (loan) {
        if (loan->owner == (uintptr_t)crossing && !loan->is_kept && !loan->keyed.size &&
            distance <= EXACT_BYTES && bytes.start - loan->start <= loan->size) {
            loan->size = kw_max(loan->size, kw_end(bytes) - loan->start);
            return;
        }
    }
    kw_lend_in_place(crossing, bytes);
}

void kw_stray_write(struct kw_crossing *crossing, struct kw_range bytes, uintptr_t code)
{
    const struct kw_domain *domain = crossing->domain;
    const struct kw_lent *partly = kw_lent_for(domain, (struct kw_range){bytes.start, 1});
    uintptr_t address = partly ? partly->start + partly->size : bytes.start;
    struct blame blame = blame_for(crossing, bytes.start);
    blame.distance += address - bytes.start;
    char text[2 * KW_TEXT_SIZE];
    explain(text, sizeof(text), crossing, blame, address);
    tally(blame, KW_FOUND_WRITE, blame.distance + (kw_end(bytes) - address), "");
    struct kw_violation violation = {.cause = KW_CAUSE_CONFINED_WRITE,
                                     .domain = domain,
                                     .address = address,
                                     .code = code,
                                     .detail = kw_protected_library_name(domain)};
    kw_violate(&violation, "wrote 0x%lx, outside confined domain \"%s\" (%s), %s,", address,
               domain->rule->name, violation.detail, text);
    lend_anyway(crossing, bytes, blame.distance);
}

static void reject_beside_copy(const struct kw_lending *lending, uintptr_t address)
{
    kw_each_item (item, lending) {
        struct kw_range block = item->twin ? item->twin->block : item->block;
        if (block.size && address - (block.start - KW_PAGE) < block.size + 2 * KW_PAGE)
            kw_reject(lending, item, "reached outside a buffer",
                      "if it may, give the profile's rule a larger size");
    }
}

void kw_stray_access(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    struct kw_range bytes = {(uintptr_t)info->si_addr, (size_t)info->si_upper};
    const struct kw_domain *domain = kw_runtime_at(bytes.start);
    if (!domain) {
        kw_stray_write(kw_local.crossing, bytes, (uintptr_t)info->si_lower);
        return;
    }
    const struct ended *loan = ended_at(bytes.start);
    if (!loan && kw_local.crossing && kw_local.crossing->lending)
        reject_beside_copy(kw_local.crossing->lending, bytes.start);
    char place[KW_TEXT_SIZE];
    struct kw_violation violation = {.cause = KW_CAUSE_GATE,
                                     .domain = domain,
                                     .address = bytes.start,
                                     .code = (uintptr_t)info->si_lower,
                                     .detail = loan ? loan->detour->name
                                                    : kw_protected_library_name(domain)};
    if (!loan)
        kw_fault(&violation,
                 "used 0x%lx in confined domain \"%s\" (%s), which lies beside a copy or was one,",
                 bytes.start, domain->rule->name, violation.detail);
    tally_rule(KW_FOUND_KEPT, loan->detour, loan->argument, loan->field);
    kw_fault(
        &violation,
        "used the copy that %s in confined domain \"%s\" was lent for one call, at %s (if it may "
        "keep it, add \"kept\" to that rule),",
        loan->detour->name, domain->rule->name,
        describe(place, sizeof(place), domain, loan->argument, loan->field));
}
