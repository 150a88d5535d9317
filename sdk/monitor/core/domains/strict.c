/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/strict.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/code/install.h"
#include "sdk/monitor/core/code/loader.h"
#include "sdk/monitor/core/code/objects.h"
#include "sdk/monitor/core/code/source.h"
#include "sdk/monitor/core/domains/entries.h"
#include "sdk/monitor/core/domains/exports.h"
#include "sdk/monitor/core/domains/gating.h"
#include "sdk/monitor/core/enrol.h"
#include "sdk/monitor/core/visits.h"
#include "sdk/monitor/inside/strict/holding.h"
#include "sdk/monitor/lookup/declared.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/lookup/strict.h"
#include "sdk/monitor/memory/pages.h"

#include <fcntl.h>

static long must(const struct kw_domain *domain, const char *path, long result)
{
    if (kw_failed(result))
        kw_refuse_library(domain, path, kw_error_text(result));
    return result;
}

/* All zeros if it has no thread-local variables. */
static Elf64_Phdr find_tls(const struct kw_domain *domain, const char *path,
                           const struct kw_elf *elf)
{
    Elf64_Phdr tls;
    uint64_t available = 0;
    if (!kw_elf_find_segment(elf, PT_TLS, &tls))
        return (Elf64_Phdr){0};
    if (tls.p_filesz > tls.p_memsz || (tls.p_align & (tls.p_align - 1)) ||
        (tls.p_filesz && (!kw_elf_at(elf, tls.p_vaddr, &available) || available < tls.p_filesz)))
        kw_refuse_library(domain, path, "its segment of thread-local variables is malformed");
    return tls;
}

static void map_library(const struct kw_domain *domain, const char *path)
{
    struct kw_strict *strict = &kw_stricts[domain->number];
    struct kw_source source;
    if (strict->library_count == KW_MAX_PRIVATE_LIBRARIES)
        kw_refuse_library(domain, path, "a domain has at most four libraries");
    long file = must(domain, path, kw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
    long result = kw_source_open(&source, file);
    if (result == -ENOEXEC)
        kw_refuse_library(domain, path, source.problem);
    must(domain, path, result);

    struct kw_placement placement = {.base = kw_loader_map(&source, path)};
    must(domain, path, kw_object_install(&source, &placement));
    struct kw_object *object = kw_object_with_base(placement.base);
    object->opened = true;
    kw_copy_text(object->name, sizeof(object->name), kw_basename(path));
    const struct kw_image *image = &object->image;
    if (image->scattered_data)
        kw_refuse_library(domain, path, "its writable segments aren't adjacent");
    if (!strict->library_count) {
        const Elf64_Ehdr *header = &source.elf.header;
        strict->base = image->base;
        strict->headers = (struct kw_range){image->span.start + header->e_phoff,
                                            header->e_phnum * sizeof(Elf64_Phdr)};
        if (source.elf.loads->p_offset ||
            header->e_phoff + strict->headers.size > source.elf.loads->p_filesz)
            kw_refuse_library(domain, path, "its program headers aren't in its first segment");
    }
    strict->libraries[strict->library_count++] =
        (struct kw_private_library){*image,
                                    placement.trampolines,
                                    path,
                                    find_tls(domain, path, &source.elf),
                                    {0, object->initial_data.size}};
    kw_source_close(&source);
    kw_syscall(SYS_close, file);
}

static uintptr_t resolve(const char *name, const Elf64_Sym *import, const void *context)
{
    (void)import;
    kw_each_private_library ((const struct kw_domain *)context, library) {
        struct kw_symbol symbol = {0};
        if (kw_image_next(&library->image, name, &symbol) &&
            ELF64_ST_BIND(symbol.entry.st_info) != STB_LOCAL &&
            ELF64_ST_TYPE(symbol.entry.st_info) != STT_GNU_IFUNC)
            return library->image.base + symbol.entry.st_value;
    }
    return kw_find_import(name);
}

/* In gates/absent.S. */
extern const char kw_absent_stubs[];

struct dependency {
    const struct kw_domain *domain;
    const struct kw_private_library *library;
};

static uintptr_t absent_stub(const struct dependency *dependency, const char *name, uint32_t offset)
{
    const struct kw_private_library *library = dependency->library;
    struct kw_absent_import *import = kw_absent_imports;
    while (import->library && (import->library != library || import->name != offset)) {
        if (++import == kw_absent_imports + KW_MAX_ABSENT)
            kw_refuse_library(
                dependency->domain, library->path,
                "too many of its imports are absent; list the libraries that it needs");
    }
    if (!import->library && kw_getenv(kw_environment, KW_ENV_REHEARSAL))
        kw_warn(KW_ABSENT_MARK "%lu %s",
                (unsigned long)(library - kw_stricts[dependency->domain->number].libraries), name);
    *import = (struct kw_absent_import){library, offset};
    return (uintptr_t)kw_absent_stubs + (size_t)(import - kw_absent_imports) * KW_ABSENT_STUB_SIZE;
}

/*
 * A library such as libcrypto also imports what serves files, sockets, terminals and modules, and
 * each release adds more. A stream is only handed to such functions. Other data has no stand-in.
 */
static uintptr_t resolve_for_dependency(const char *name, const Elf64_Sym *import,
                                        const void *context)
{
    static const uintptr_t no_stream;
    const struct dependency *dependency = context;
    uintptr_t found = resolve(name, import, dependency->domain);
    if (found || ELF64_ST_BIND(import->st_info) == STB_WEAK)
        return found;
    if (kw_same(name, "stdin") || kw_same(name, "stdout") || kw_same(name, "stderr"))
        return (uintptr_t)&no_stream;
    return ELF64_ST_TYPE(import->st_info) == STT_FUNC
               ? absent_stub(dependency, name, import->st_name)
               : 0;
}

static void enclose(const struct kw_domain *domain, struct kw_private_library *library)
{
    struct kw_range data = library->image.data;
    if (library == kw_stricts[domain->number].libraries)
        kw_loader_relocate(&library->image, library->path, resolve, domain);
    else
        kw_loader_relocate(&library->image, library->path, resolve_for_dependency,
                           &(struct dependency){domain, library});
    if (!data.size)
        return;
    library->initial.start =
        kw_visit_keep_copy(domain, (struct kw_range){data.start, library->initial.size});
    if (!library->initial.start)
        kw_refuse_library(domain, library->path, "its data alone is more than max-size");
    must(domain, library->path, kw_visit_add_data(domain, data, kw_protected_library_name(domain)));
}

static void use_program(struct kw_strict *strict)
{
    strict->headers = (struct kw_range){kw_auxv(AT_PHDR), kw_auxv(AT_PHNUM) * sizeof(Elf64_Phdr)};
    kw_each (const Elf64_Phdr, header, strict->headers) {
        if (header->p_type == PT_PHDR)
            strict->base = strict->headers.start - header->p_vaddr;
    }
}

static void make_gates(const struct kw_domain *domain)
{
    const struct kw_strict *strict = &kw_stricts[domain->number];
    const char *path = strict->library_count ? strict->libraries->path : "the program";
    struct kw_entry_cursor entry = {0};
    struct kw_entry_cursor any = {0};
    while (kw_next_entry(domain, &entry))
        continue;
    if (strict->library_count && !entry.count && kw_next_declared(domain, &any))
        kw_refuse("can't put %s in domain \"%s\": its entry points are for domain \"%s\"", path,
                  domain->rule->name, any.domain);
    if (strict->library_count && !entry.count)
        kw_refuse_library(domain, path, "it declares no entry point with KW_ENTRY");
    if (entry.count > KW_MAX_ENTRIES - KW_FIRST_ENTRY)
        kw_refuse_library(domain, path, "it has too many entry points");
    kw_entry_add(domain, (uintptr_t)kw_hold);
    kw_entry_add(domain, (uintptr_t)kw_unhold);
    for (size_t i = 0; i < entry.count; i++)
        kw_entry_add(domain, (uintptr_t)kw_not_held);
    must(domain, path, kw_entries_publish(domain));
}

static void set_up(const struct kw_domain *domain)
{
    struct kw_strict *strict = &kw_stricts[domain->number];
    const char *path = kw_strings_first(domain->rule->libraries);
    for (size_t i = 0; i < domain->rule->libraries.count; i++, path = kw_strings_next(path))
        map_library(domain, path);
    if (!strict->library_count)
        use_program(strict);
    kw_each_private_library (domain, library) {
        enclose(domain, library);
        must(domain, library->path, kw_seal(library->image.span));
        must(domain, library->path, kw_seal(library->trampolines));
    }
    make_gates(domain);
    if (domain->rule->shared_file.count)
        kw_visit_attach_shared(domain);
}

void kw_strict_start_up(void)
{
    bool loaded = false;
    kw_each_domain (domain) {
        if (!kw_is_strict(domain) || kw_is_keyless(domain))
            continue;
        set_up(domain);
        loaded |= domain->rule->libraries.count;
    }
    if (loaded)
        kw_enrol();
}
