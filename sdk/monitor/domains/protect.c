/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/domains/protect.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/code/symbols.h"
#include "sdk/monitor/domains/chores.h"
#include "sdk/monitor/domains/confine.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/imports.h"
#include "sdk/monitor/domains/lifetime.h"
#include "sdk/monitor/domains/mirror.h"
#include "sdk/monitor/domains/shared_structs.h"
#include "sdk/monitor/domains/tally.h"
#include "sdk/monitor/gates/stubs.h"
#include "sdk/monitor/process/grant.h"
#include "sdk/monitor/process/zone.h"
#include "sdk/monitor/report.h"

#include <fcntl.h>

static struct kw_library libraries[KW_MAX_BOUND_PAGES];
static size_t used;

#define each_library(library)                                                                      \
    for (struct kw_library *library = libraries; (library) < libraries + used; (library)++)        \
        if ((library)->object)

static const struct kw_domain *domain_naming(const char *soname, const char *file_name,
                                             struct kw_file_id id)
{
    kw_each_domain (domain) {
        struct kw_strings names = domain->rule->libraries;
        const char *name = kw_strings_first(names);
        for (size_t i = 0; i < names.count; i++, name = kw_strings_next(name)) {
            bool named = *name == '/' ? kw_is_file(id, name)
                                      : kw_same(name, soname) || kw_same(name, file_name);
            if (named && kw_holds_libraries(domain))
                return domain;
        }
    }
    return NULL;
}

static _Noreturn void refuse(const struct kw_domain *domain, const char *name, const char *why)
{
    kw_refuse("can't put %s in domain \"%s\": %s", name, domain->rule->name, why);
}

static long must(const struct kw_library *library, long result)
{
    if (result == -E2BIG)
        refuse(library->domain, library->object->name, "a domain has at most 16384 functions");
    if (kw_failed(result))
        refuse(library->domain, library->object->name, kw_error_text(result));
    return result;
}

void kw_protect_refuse_codeless(const char *path)
{
    const struct kw_domain *domain =
        *path ? domain_naming("", kw_basename(path), kw_file_id_at(AT_FDCWD, path, 0)) : NULL;
    if (domain)
        refuse(domain, path, "it has no code that the monitor mapped");
}

/* The domain is open. Searches from *cursor on, and leaves it at the entry. */
static long add_entry(const struct kw_domain *domain, uintptr_t function, size_t *cursor)
{
    while (*cursor < KW_MAX_ENTRIES && domain->entries[*cursor])
        ++*cursor;
    if (*cursor == KW_MAX_ENTRIES)
        return -E2BIG;
    domain->entries[*cursor] = function;
    domain->control->entries_made = (uint32_t)kw_max(domain->control->entries_made, *cursor + 1);
    return (long)kw_stub(domain, *cursor);
}

static long find_or_add_entry(const struct kw_domain *domain, uintptr_t function)
{
    for (size_t entry = 0; entry < domain->control->entries_made; entry++) {
        if (domain->entries[entry] == function)
            return (long)kw_stub(domain, entry);
    }
    return add_entry(domain, function, &(size_t){0});
}

long kw_gate_for(const struct kw_domain *domain, uintptr_t function)
{
    if (domain->rule->kind != KW_KIND_PROTECT || !function)
        return -EINVAL;
    kw_domain_borrow(domain);
    long stub = find_or_add_entry(domain, function);
    long result = kw_stubs_make(domain, domain->control->entries_made);
    kw_domain_return(domain);
    return kw_failed(result) ? result : stub;
}

/* Hand-written assembly may leave a function's symbol without a type. */
static bool is_exported_code(const struct kw_image *image, const Elf64_Sym *symbol)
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
        size_t entry = kw_stub_entry(library->domain, function);
        return entry < KW_MAX_ENTRIES ? library->domain->entries[entry] : function;
    }
    return 0;
}

/* Returns the stub that stands in for the function. */
static uintptr_t gate_function(const struct kw_library *library, const char *name,
                               uintptr_t function, size_t *cursor)
{
    const struct kw_domain *domain = library->domain;
    const struct kw_function *described = kw_profile_find(domain, name);
    struct kw_detour detour = {.domain = domain, .target = function, .name = name};
    if (described)
        detour.rules = described->rules;
    if (kw_is_confined(domain)) {
        detour.role = described ? KW_ROLE_CONFINED : KW_ROLE_BARRED;
        return (uintptr_t)must(library, kw_detour_add(&detour));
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
        function = (uintptr_t)must(library, kw_detour_add(&detour));
    }
    long stub = must(library, add_entry(domain, function, cursor));
    kw_entry_set_public(domain, *cursor, described && (described->flags & KW_FUNCTION_PUBLIC));
    return (uintptr_t)stub;
}

static void gate_exports(const struct kw_library *library)
{
    const struct kw_image *image = &library->object->image;
    size_t cursor = 0;
    kw_each (Elf64_Sym, symbol, image->symbols) {
        if (!is_exported_code(image, symbol))
            continue;
        uintptr_t function = image->base + symbol->st_value;
        if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
            function |= KW_UNRESOLVED;
        symbol->st_value =
            gate_function(library, kw_symbol_name(image, symbol), function, &cursor) - image->base;
        symbol->st_info = ELF64_ST_INFO(ELF64_ST_BIND(symbol->st_info), STT_FUNC);
    }
}

/* ld.so binds a hidden, local symbol to the object's own definition, with no search. */
static void rebind_imports(struct kw_library *library)
{
    const struct kw_image *image = &library->object->image;
    struct kw_binding bindings[KW_PAGE / KW_BOUND_STUB_SIZE];
    size_t count = 0;
    for (; kw_imports[count].name; count++)
        bindings[count] =
            (struct kw_binding){(uintptr_t)kw_imports[count].function, library->domain};
    bindings[count] = (struct kw_binding){(uintptr_t)kw_library_init, library};
    bindings[count + 1] = (struct kw_binding){(uintptr_t)kw_library_fini, library};
    long page = must(library, kw_stubs_bind((size_t)(library - libraries), bindings, count + 2));
    uintptr_t first = (uintptr_t)page - image->base;
    library->init = (Elf64_Dyn){DT_INIT, {first + count * KW_BOUND_STUB_SIZE}};
    library->fini = (Elf64_Dyn){DT_FINI, {first + (count + 1) * KW_BOUND_STUB_SIZE}};

    kw_each (Elf64_Sym, symbol, image->symbols) {
        for (size_t i = 0; symbol->st_shndx == SHN_UNDEF && i < count; i++) {
            if (!kw_same(kw_symbol_name(image, symbol), kw_imports[i].name))
                continue;
            symbol->st_value = first + i * KW_BOUND_STUB_SIZE;
            symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
            symbol->st_other = STV_HIDDEN;
            symbol->st_shndx = 1;
        }
    }
}

static bool has_resolver(struct kw_range relocations)
{
    kw_each (const Elf64_Rela, relocation, relocations) {
        if (ELF64_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE)
            return true;
    }
    return false;
}

static bool has_ifuncs(const struct kw_image *image)
{
    kw_each (const Elf64_Sym, symbol, image->symbols) {
        if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC && symbol->st_shndx != SHN_UNDEF)
            return true;
    }
    return has_resolver(image->relocations) || has_resolver(image->plt_relocations);
}

static const char *obstacle(const struct kw_domain *domain, const struct kw_image *image,
                            bool main_namespace)
{
    const char *soname = kw_image_soname(image);
    if (kw_same(soname, KW_LIBC_SONAME) || kw_same(soname, KW_LOADER_SONAME))
        return "the whole process shares it";
    if (!main_namespace)
        return "it was loaded by dlmopen or by another auditor";
    if (!image->symbols.size)
        return "its dynamic symbols can't be read";
    if (kw_is_confined(domain) && has_ifuncs(image))
        return "it has IFUNC resolvers, which ld.so would run unconfined";
    if (kw_overlaps(image->dynamic, image->data) || kw_overlaps(image->symbols, image->data))
        return "ld.so's tables share pages with its data; link it with -z relro";
    return image->scattered_data ? "its writable segments aren't adjacent" : NULL;
}

static struct kw_library *free_record(void)
{
    for (size_t i = 0; i < used; i++) {
        if (!libraries[i].object)
            return &libraries[i];
    }
    return used < KW_COUNT(libraries) ? &libraries[used++] : NULL;
}

static void gate_own_functions(struct kw_library *library)
{
    const struct kw_domain *domain = library->domain;
    library->construct = (__typeof__(library->construct))must(
        library, find_or_add_entry(domain, (uintptr_t)kw_construct));
    library->destruct = (__typeof__(library->destruct))must(
        library, find_or_add_entry(domain, (uintptr_t)kw_destruct));
    kw_chores_use_gate(domain,
                       (uintptr_t)must(library, find_or_add_entry(domain, (uintptr_t)kw_do_chore)));
    must(library, kw_stubs_make(domain, domain->control->entries_made));
}

void kw_protect_opened(struct kw_object *object, bool main_namespace)
{
    const struct kw_image *image = &object->image;
    const struct kw_domain *domain =
        domain_naming(kw_image_soname(image), object->name, object->id);
    if (!domain) {
        kw_tally_other(kw_image_soname(image));
        return;
    }
    struct kw_library *library = free_record();
    const char *why =
        library ? obstacle(domain, image, main_namespace) : "too many protected libraries";
    if (why)
        refuse(domain, object->name, why);
    *library = (struct kw_library){.object = object, .domain = domain};
    object->library = library;

    kw_domain_borrow(domain);
    must(library, kw_symbols_open(image));
    gate_exports(library);
    rebind_imports(library);
    must(library, kw_symbols_close(image));
    if (!kw_is_confined(domain))
        gate_own_functions(library);
    must(library, kw_detours_finish());
    must(library, kw_mirror_create(domain));
    must(library, kw_mirror_add_data(domain, image->data));
    kw_domain_return(domain);
}

static uintptr_t behind_detour(const struct kw_domain *domain, uintptr_t address)
{
    const struct kw_detour *detour = kw_detour_at(address);
    return detour && detour->domain == domain ? detour->target : address;
}

/* The library's calls to itself through its PLT need no gate. Lazy slots keep going by the stub. */
static void bypass_own_gates(const struct kw_library *library)
{
    const struct kw_image *image = &library->object->image;
    must(library, kw_mprotect(image->relro, PROT_READ | PROT_WRITE));
    kw_each (const Elf64_Rela, relocation, image->plt_relocations) {
        uintptr_t *slot = (uintptr_t *)(image->base + relocation->r_offset);
        if (!kw_contains(image->relro, (uintptr_t)slot) || (uintptr_t)slot % sizeof(*slot))
            continue;
        size_t entry = kw_stub_entry(library->domain, *slot);
        if (entry < KW_MAX_ENTRIES && !(library->domain->entries[entry] & KW_UNRESOLVED))
            *slot = library->domain->entries[entry];
        *slot = behind_detour(library->domain, *slot);
    }
    must(library, kw_mprotect(image->relro, PROT_READ));
}

long kw_protect_relocated(const struct kw_object *object)
{
    struct kw_library *library = object ? object->library : NULL;
    if (!library || library->enclosed)
        return -EINVAL;
    kw_domain_borrow(library->domain);
    bypass_own_gates(library);
    if (object->image.data.size)
        must(library, kw_domain_add_data(library->domain, object->image.data));
    must(library, kw_seal(object->image.span));
    library->enclosed = true;
    kw_tally_loaded(library->domain, object->image.data.size);
    kw_domain_return(library->domain);
    kw_enrol();
    return 0;
}

void kw_protect_closed(const struct kw_object *object)
{
    const struct kw_domain *domain = object->library->domain;
    kw_domain_borrow(domain);
    kw_domain_drop_data(domain, object->image.data);
    kw_hook_defaults_forget(domain, object->image.span);
    size_t entries = kw_is_confined(domain) ? 0 : domain->control->entries_made;
    for (size_t entry = 0; entry < entries; entry++) {
        uintptr_t function = behind_detour(domain, domain->entries[entry] & ~KW_UNRESOLVED);
        if (kw_contains(object->image.span, function)) {
            domain->entries[entry] = 0;
            kw_entry_set_public(domain, entry, false);
        }
    }
    kw_domain_return(domain);
    *object->library = (struct kw_library){0};
    kw_enrol();
}

void kw_protect_count(const struct kw_domain *domain, struct kw_enrolled_domain *enrolled)
{
    each_library (library) {
        if (library->domain == domain && library->enclosed) {
            enrolled->libraries_loaded++;
            enrolled->data_size += library->object->image.data.size;
        }
    }
}

static const struct kw_library *library_with_data(struct kw_range range)
{
    each_library (library) {
        if (library->enclosed && kw_overlaps(range, library->object->image.data))
            return library;
    }
    return NULL;
}

bool kw_protected_data_overlaps(struct kw_range range)
{
    return library_with_data(range);
}

const struct kw_domain *kw_protected_data_owner(uintptr_t address, const char **library)
{
    const struct kw_library *found = library_with_data((struct kw_range){address, 1});
    if (!found)
        return NULL;
    *library = found->object->name;
    return found->domain;
}

const char *kw_entry_name(const struct kw_domain *domain, size_t entry)
{
    each_library (library) {
        const struct kw_image *image = &library->object->image;
        kw_each (const Elf64_Sym, symbol, image->symbols) {
            if (image->base + symbol->st_value == kw_stub(domain, entry))
                return kw_symbol_name(image, symbol);
        }
    }
    return NULL;
}

const char *kw_protected_library_name(const struct kw_domain *domain)
{
    struct kw_strings names = domain->rule->libraries;
    return names.count ? kw_basename(kw_strings_first(names)) : "program";
}
