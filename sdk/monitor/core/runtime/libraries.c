/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/runtime/libraries.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/code/objects.h"
#include "sdk/monitor/core/domains/detours.h"
#include "sdk/monitor/core/domains/gating.h"
#include "sdk/monitor/core/domains/pointers.h"
#include "sdk/monitor/core/domains/protect.h"
#include "sdk/monitor/core/enrol.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/core/returns/shadow.h"
#include "sdk/monitor/core/runtime/snapshot.h"
#include "sdk/monitor/core/runtime/space.h"
#include "sdk/monitor/gates/stubs.h"
#include "sdk/monitor/outside/lifetime.h"
#include "sdk/monitor/report/tally.h"

static bool is_variable(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF &&
           symbol->st_shndx < SHN_LORESERVE;
}

/* ld.so gives the program its own copy of a library's variable that it names. */
static bool is_copy(const Elf64_Sym *symbol)
{
    Elf64_Rela relocation;
    for (size_t i = 0; kw_relocation(kw_objects->image.relocations, i, &relocation); i++) {
        if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_COPY &&
            relocation.r_offset == symbol->st_value)
            return true;
    }
    return false;
}

/* A plug-in may use the program's own variables and functions, which the runtime's ld.so doesn't
 * know. */
static long import_programs_symbols(const struct kw_image *image)
{
    const struct kw_image *program = &kw_objects->image;
    struct kw_rebinder rebinder = {.image = image};
    char name[KW_PAGE];
    kw_each_symbol (import, image) {
        struct kw_symbol found = {0};
        if (import.entry.st_shndx == SHN_UNDEF &&
            ELF64_ST_TYPE(import.entry.st_info) == STT_NOTYPE &&
            kw_image_next(program, kw_image_text(image, import.entry.st_name, name), &found) &&
            (is_variable(&found.entry) ? !is_copy(&found.entry)
                                       : kw_is_exported_code(program, &found.entry)))
            kw_rebind(&rebinder, &import, program->base + found.entry.st_value);
    }
    return kw_rebinder_finish(&rebinder);
}

/* Otherwise the library itself is loading the file, and could change the tables that get its gates.
 */
static bool is_awaited(const struct kw_domain *domain)
{
    kw_each_object (object) {
        if (object->facade_for == domain && !object->behind)
            return true;
    }
    return false;
}

static long notice(const struct kw_domain *domain, struct kw_object *object,
                   const struct kw_source *source)
{
    char path[KW_PAGE / 4];
    kw_source_path(source, path, sizeof(path));
    const char *soname = kw_elf_soname(&source->elf);
    kw_copy_text(object->name, sizeof(object->name), *soname ? soname : kw_basename(path));
    if (kw_domain_naming(soname, path, object->id) != domain ||
        (kw_is_blind(domain) && !is_awaited(domain)))
        return 0;
    kw_library_add(object, domain);
    return kw_is_blind(domain) ? 0 : import_programs_symbols(&object->image);
}

long kw_runtime_install(const struct kw_domain *domain, struct kw_range pages, long file,
                        uint64_t offset)
{
    struct kw_source source;
    const struct kw_code_range *code;
    long result = kw_source_open_code(&source, file, (struct kw_range){offset, pages.size}, &code);
    if (kw_failed(result))
        return result == -ENOEXEC ? -EACCES : result;
    struct kw_placement placement = {.base = pages.start - code->address, .only = code};
    struct kw_range span =
        kw_between(placement.base + source.elf.start, placement.base + source.elf.end);
    result = kw_area_of(domain, span) == KW_AREA_FILES ? kw_object_install(&source, &placement)
                                                       : -EACCES;
    if (!kw_failed(result))
        result = notice(domain, kw_object_with_base(placement.base), &source);
    kw_source_close(&source);
    return result;
}

void kw_runtime_unmapped(const struct kw_domain *domain, struct kw_range pages)
{
    kw_each_object (object) {
        if (!object->image.span.size || !kw_contains(pages, object->image.code.start))
            continue;
        struct kw_range trampolines = object->trampolines;
        struct kw_range stubs = {0};
        if (object->library) {
            stubs = object->library->pointer_stubs;
            kw_detours_drop(object->image.span);
            *object->library = (struct kw_library){0};
            kw_enrol();
        }
        kw_shadow_closed(object);
        *object = (struct kw_object){0};
        kw_space_release(domain, trampolines);
        kw_space_release(domain, stubs);
    }
}

void kw_runtime_relocated(uintptr_t relro)
{
    kw_each_object (object) {
        struct kw_library *library = object->library;
        if (object->opened || object->image.relro.start != relro)
            continue;
        object->opened = true;
        kw_shadow_opened(object);
        if (!library)
            continue;
        kw_gate_pointers(library);
        library->enclosed = true;
        kw_tally_loaded(library->domain, object->image.data.size);
        kw_enrol();
    }
}

/* The library must use the program's copy of a variable too, as it would natively. */
static void share_variable(const struct kw_library *library, struct kw_range own, uintptr_t copy)
{
    const struct kw_image *image = &library->object->image;
    Elf64_Rela relocation;
    kw_library_must(library, kw_mprotect(image->relro, PROT_READ | PROT_WRITE));
    for (size_t i = 0; kw_relocation(image->relocations, i, &relocation); i++) {
        uintptr_t *slot = (uintptr_t *)(image->base + relocation.r_offset);
        bool is_writable =
            kw_contains(image->relro, (uintptr_t)slot) || kw_contains(image->data, (uintptr_t)slot);
        if (ELF64_R_SYM(relocation.r_info) && is_writable && (uintptr_t)slot % sizeof(*slot) == 0 &&
            kw_contains(own, *slot))
            *slot += copy - own.start;
    }
    kw_library_must(library, kw_mprotect(image->relro, PROT_READ));
}

static void bind_variable(const struct kw_library *library, struct kw_rebinder *rebinder,
                          const struct kw_symbol *symbol)
{
    char name[KW_PAGE];
    struct kw_symbol copy = {0};
    struct kw_range own = {library->object->image.base + symbol->entry.st_value,
                           symbol->entry.st_size};
    kw_rebind_variable(rebinder, symbol, own.start);
    if (kw_contains(library->object->image.data, own.start) &&
        kw_image_next(&kw_objects->image,
                      kw_image_text(rebinder->image, symbol->entry.st_name, name), &copy) &&
        is_variable(&copy.entry))
        share_variable(library, own, kw_objects->image.base + copy.entry.st_value);
}

/* The program reads a blind library's plain constants in the facade, and has none of the others. */
static bool is_changeable(const struct kw_image *image, const Elf64_Sym *symbol)
{
    uintptr_t address = image->base + symbol->st_value;
    return is_variable(symbol) &&
           (kw_contains(image->relro, address) || kw_contains(image->data, address));
}

/* ld.so is about to refuse the program, and can't say why the name is missing. */
static void explain_if_needed(const struct kw_object *facade, const Elf64_Sym *variable)
{
    char name[KW_PAGE];
    kw_image_text(&facade->image, variable->st_name, name);
    kw_each_symbol (symbol, &kw_objects->image) {
        if (ELF64_ST_BIND(symbol.entry.st_info) == STB_GLOBAL &&
            kw_image_says(&kw_objects->image, symbol.entry.st_name, name))
            kw_warn("can't have the variable %s of %s, which stays in its domain; remove \"reads: "
                    "lent\"",
                    name, facade->name);
    }
}

long kw_serve_bind_facade(const struct kw_bind_facade_request *request)
{
    struct kw_object *facade = kw_object_with_base(request->facade);
    const struct kw_object *real = kw_object_with_base(request->base);
    struct kw_library *library = real ? real->library : NULL;
    if (!facade || !facade->facade_for || facade->behind)
        return -EINVAL;
    if (!library || library->domain != facade->facade_for || !library->enclosed ||
        memcmp(&real->id, &facade->id, sizeof(real->id)) != 0)
        kw_refuse_library(facade->facade_for, facade->name,
                          library && !library->enclosed
                              ? "it has no RELRO; link it with -z relro"
                              : "its runtime loaded another file of that name");

    struct kw_rebinder rebinder = {.image = &facade->image};
    kw_each_symbol (symbol, &facade->image) {
        if (kw_is_blind(library->domain) && is_changeable(&facade->image, &symbol.entry))
            explain_if_needed(facade, &symbol.entry);
        if (kw_is_exported_code(&facade->image, &symbol.entry))
            kw_rebind(&rebinder, &symbol, library->exports[symbol.number]);
        else if (is_variable(&symbol.entry) && !kw_is_blind(library->domain))
            bind_variable(library, &rebinder, &symbol);
        else if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_TLS ||
                 is_changeable(&facade->image, &symbol.entry))
            kw_rebind_withdraw(&rebinder, &symbol);
    }
    kw_library_must(library, kw_rebinder_finish(&rebinder));

    const struct kw_binding bindings[] = {{(uintptr_t)kw_facade_init, library},
                                          {(uintptr_t)kw_facade_fini, library}};
    uintptr_t page = (uintptr_t)kw_library_must(
        library, kw_stubs_bind((size_t)(library - kw_libraries), bindings, KW_COUNT(bindings)));
    library->init = (Elf64_Dyn){DT_INIT, {page - facade->image.base}};
    library->fini = (Elf64_Dyn){DT_FINI, {page + KW_BOUND_STUB_SIZE - facade->image.base}};
    facade->behind = library;
    facade->handle = request->handle;
    return kw_is_blind(library->domain) ? kw_snapshot_take(library->domain) : 0;
}
