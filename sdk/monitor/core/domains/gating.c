/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/gating.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/domains/detours.h"
#include "sdk/monitor/core/domains/entries.h"
#include "sdk/monitor/gates/stubs.h"
#include "sdk/monitor/inside/chores.h"
#include "sdk/monitor/inside/imports.h"
#include "sdk/monitor/inside/lifetime.h"
#include "sdk/monitor/lookup/detours.h"
#include "sdk/monitor/lookup/entries.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/stubs.h"
#include "sdk/monitor/memory/workspace.h"
#include "sdk/monitor/outside/chores.h"
#include "sdk/monitor/outside/lifetime.h"

_Noreturn void kw_refuse_library(const struct kw_domain *domain, const char *name, const char *why)
{
    kw_refuse("can't put %s in domain \"%s\": %s", name, domain->rule->name, why);
}

long kw_library_must(const struct kw_library *library, long result)
{
    if (kw_failed(result))
        kw_refuse_library(library->domain, library->object->name,
                          result == -E2BIG ? "a domain has at most 16384 functions"
                                           : kw_error_text(result));
    return result;
}

static void set_public(const struct kw_domain *domain, size_t entry, bool public)
{
    kw_has_public[domain->number] |= public;
    if (kw_has_public[domain->number])
        kw_public_entries[domain->number][entry] = public;
}

static bool is_public(const struct kw_function *described)
{
    return described && described->flags & KW_FUNCTION_PUBLIC;
}

static uintptr_t add_entry(const struct kw_library *library, uintptr_t function,
                           const struct kw_function *described)
{
    const struct kw_domain *domain = library->domain;
    size_t entry = (size_t)kw_library_must(library, kw_entry_add(domain, function));
    set_public(domain, entry,
               is_public(described) || is_public(kw_profile_find(domain, KW_EVERY_FUNCTION)));
    return kw_stub(domain, entry);
}

uintptr_t kw_gate_unnamed(const struct kw_library *library, uintptr_t function)
{
    if (!kw_is_confined(library->domain))
        return add_entry(library, function, NULL);
    struct kw_detour detour = {.domain = library->domain,
                               .target = function,
                               .name = "a function that it handed out",
                               .role = KW_ROLE_CONFINED};
    return (uintptr_t)kw_library_must(library, kw_detour_add(&detour));
}

/* Hand-written assembly may leave a function's symbol without a type. */
bool kw_is_exported_code(const struct kw_image *image, const Elf64_Sym *symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    uintptr_t address = image->base + symbol->st_value;
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE ||
        ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
        return false;
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && kw_contains(image->code, address));
}

static uintptr_t measurer_for(const struct kw_library *library, struct kw_rules rules)
{
    kw_each_rule (rule, library->domain, rules) {
        if (rule->measure != KW_MEASURE_CALL)
            continue;
        const char *name = (const char *)kw_profile_of(library->domain) + rule->operand;
        uintptr_t function = kw_image_find(&library->object->image, name);
        if (!function)
            kw_refuse("the profile of %s needs %s, which the library lacks", library->object->name,
                      name);
        uintptr_t gated =
            kw_entry_target(library->domain, kw_stub_entry(library->domain, function));
        return gated ? gated : function;
    }
    return 0;
}

/* Returns the stub that stands in for the function. */
static uintptr_t gate_function(const struct kw_library *library, const Elf64_Sym *symbol,
                               const char *name, const struct kw_function *described)
{
    const struct kw_domain *domain = library->domain;
    const struct kw_image *image = &library->object->image;
    uintptr_t function = image->base + symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        function |= KW_UNRESOLVED;

    /* Only code without the monitor's rights follows this pointer. */
    const char *lasting_name = *name ? (const char *)image->strings.start + symbol->st_name : "";
    struct kw_detour detour = {.domain = domain, .target = function, .name = lasting_name};
    if (described)
        detour.rules = described->rules;
    if (kw_is_confined(domain)) {
        detour.role = described ? KW_ROLE_CONFINED : KW_ROLE_BARRED;
        return (uintptr_t)kw_library_must(library, kw_detour_add(&detour));
    }
    if (detour.rules.count) {
        if (function & KW_UNRESOLVED)
            kw_refuse("the profile of %s has rules for %s, which is an IFUNC",
                      library->object->name, name);
        if (detour.rules.count == 1)
            detour.only = kw_rules_of(kw_profile_of(domain)) + detour.rules.first;
        const struct kw_rule *only = detour.only;
        if (only && only->kind == KW_RULE_IN && only->place == 0 && !only->nested.count) {
            detour.plain_start = domain->heap.start;
            detour.plain_end = kw_end(domain->heap);
        }
        detour.measurer = measurer_for(library, detour.rules);
        function = (uintptr_t)kw_library_must(library, kw_detour_add(&detour));
    }
    return add_entry(library, function, described);
}

/* Names for one function share a stub, so that pointers to it stay equal. */
struct alias {
    uint64_t value; /* Of the symbol, with KW_UNRESOLVED for an IFUNC: its resolver is another. */
    const struct kw_function *described;
    uintptr_t stub; /* 0 while the record is free. */
};

static bool is_same_description(const struct kw_function *a, const struct kw_function *b)
{
    return a == b || (a && b && a->flags == b->flags && !a->rules.count && !b->rules.count);
}

void kw_gate_exports(const struct kw_library *library, struct kw_rebinder *rebinder,
                     uintptr_t *stubs)
{
    const struct kw_image *image = &library->object->image;
    size_t places = 2 * (image->symbols.size / sizeof(Elf64_Sym)) + 1;
    struct kw_range scratch = {0, places * sizeof(struct alias)};
    scratch.start = (uintptr_t)kw_library_must(library, kw_scratch(scratch.size));
    struct alias *aliases = (struct alias *)scratch.start;
    kw_each_symbol (symbol, image) {
        if (!kw_is_exported_code(image, &symbol.entry))
            continue;
        char name[KW_PAGE];
        const struct kw_function *described =
            kw_profile_find(library->domain, kw_image_text(image, symbol.entry.st_name, name));
        uint64_t value = symbol.entry.st_value;
        value |= ELF64_ST_TYPE(symbol.entry.st_info) == STT_GNU_IFUNC ? KW_UNRESOLVED : 0;
        size_t at = value * 0x9e3779b97f4a7c15UL >> 32;
        struct alias *alias = &aliases[at % places];
        while (alias->stub &&
               (alias->value != value || !is_same_description(alias->described, described)))
            alias = &aliases[++at % places];
        if (!alias->stub)
            *alias = (struct alias){value, described,
                                    gate_function(library, &symbol.entry, name, described)};
        if (stubs)
            stubs[symbol.number] = alias->stub;
        else
            kw_rebind(rebinder, &symbol, alias->stub);
    }
    kw_scratch_free(scratch);
}

static void rebind_imports(struct kw_library *library, struct kw_rebinder *rebinder)
{
    const struct kw_image *image = &library->object->image;
    struct kw_binding bindings[KW_PAGE / KW_BOUND_STUB_SIZE];
    size_t count = 0;
    for (; kw_imports[count].name; count++)
        bindings[count] =
            (struct kw_binding){(uintptr_t)kw_imports[count].function, library->domain};
    bindings[count] = (struct kw_binding){(uintptr_t)kw_library_init, library};
    bindings[count + 1] = (struct kw_binding){(uintptr_t)kw_library_fini, library};
    uintptr_t page = (uintptr_t)kw_library_must(
        library, kw_stubs_bind((size_t)(library - kw_libraries), bindings, count + 2));

    for (size_t i = 0; i < count; i++) {
        if (kw_same(kw_imports[i].name, "free"))
            library->free = page + i * KW_BOUND_STUB_SIZE;
    }
    library->init = (Elf64_Dyn){DT_INIT, {page + count * KW_BOUND_STUB_SIZE - image->base}};
    library->fini = (Elf64_Dyn){DT_FINI, {page + (count + 1) * KW_BOUND_STUB_SIZE - image->base}};
    kw_each_symbol (symbol, image) {
        for (size_t i = 0; symbol.entry.st_shndx == SHN_UNDEF && i < count; i++) {
            if (kw_image_says(image, symbol.entry.st_name, kw_imports[i].name))
                kw_rebind(rebinder, &symbol, page + i * KW_BOUND_STUB_SIZE);
        }
    }
}

static uintptr_t gate_to(const struct kw_library *library, uintptr_t function)
{
    return kw_stub(library->domain,
                   (size_t)kw_library_must(library, kw_entry_for(library->domain, function)));
}

void kw_gate_library(struct kw_library *library, struct kw_rebinder *rebinder)
{
    const struct kw_domain *domain = library->domain;
    kw_gate_exports(library, rebinder, NULL);
    rebind_imports(library, rebinder);
    library->construct = (__typeof__(library->construct))gate_to(library, (uintptr_t)kw_construct);
    library->destruct = (__typeof__(library->destruct))gate_to(library, (uintptr_t)kw_destruct);
    kw_chore_gates[domain->number] = gate_to(library, (uintptr_t)kw_do_chore);
    kw_library_must(library, kw_entries_publish(domain));
    kw_library_must(library, kw_detours_finish());
}

static uintptr_t behind_detour(const struct kw_domain *domain, uintptr_t address)
{
    const struct kw_detour *detour = kw_detour_at(address);
    return detour && detour->domain == domain ? detour->target : address;
}

/* A program that is not position-independent gives a function whose address it takes one of its
 * own. */
static uintptr_t programs_free(void)
{
    const struct kw_image *program = &kw_objects->image;
    kw_each_symbol (symbol, program) {
        if (symbol.entry.st_value && kw_image_says(program, symbol.entry.st_name, "free"))
            return program->base + symbol.entry.st_value;
    }
    return (uintptr_t)kw_free_anywhere;
}

/*
 * Libraries compare the destructors that they are given with free. Where the program's is libc's,
 * it takes a domain's blocks too, so the library's pointers can be the same as the program's.
 */
static void share_free(const struct kw_library *library)
{
    const struct kw_image *image = &library->object->image;
    uintptr_t shared = 0;
    Elf64_Rela relocation;
    if (kw_libc.free != kw_libc.own_free)
        return;
    for (size_t i = 0; kw_relocation(image->relocations, i, &relocation); i++) {
        uintptr_t *slot = (uintptr_t *)(image->base + relocation.r_offset);
        bool writable =
            kw_contains(image->relro, (uintptr_t)slot) || kw_contains(image->data, (uintptr_t)slot);
        if (ELF64_R_SYM(relocation.r_info) && writable && (uintptr_t)slot % sizeof(*slot) == 0 &&
            *slot == library->free)
            *slot = shared = shared ? shared : programs_free();
    }
}

void kw_bypass_own_gates(const struct kw_library *library)
{
    const struct kw_domain *domain = library->domain;
    const struct kw_image *image = &library->object->image;
    Elf64_Rela relocation;
    kw_library_must(library, kw_mprotect(image->relro, PROT_READ | PROT_WRITE));
    for (size_t i = 0; kw_relocation(image->plt_relocations, i, &relocation); i++) {
        uintptr_t *slot = (uintptr_t *)(image->base + relocation.r_offset);
        if (!kw_contains(image->relro, (uintptr_t)slot) || (uintptr_t)slot % sizeof(*slot))
            continue;
        uintptr_t bound = KW_ONCE(*slot);
        uintptr_t target = kw_entry_target(domain, kw_stub_entry(domain, bound));
        *slot = behind_detour(domain, target && !(target & KW_UNRESOLVED) ? target : bound);
    }
    share_free(library);
    kw_library_must(library, kw_mprotect(image->relro, PROT_READ));
}

void kw_ungate_library(const struct kw_library *library)
{
    const struct kw_domain *domain = library->domain;
    struct kw_range span = library->object->image.span;
    for (size_t entry = 0; entry < kw_entry_tables[domain->number].count; entry++) {
        if (kw_contains(span, kw_function_behind(kw_stub(domain, entry)))) {
            kw_entry_drop(domain, entry);
            set_public(domain, entry, false);
        }
    }
    kw_entries_publish(domain);
    kw_detours_drop(span);
}
