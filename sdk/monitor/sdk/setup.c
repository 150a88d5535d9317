/* SPDX-License-Identifier: Apache-2.0 */
/* Making the strict domains, at start. */
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/code/loader.h"
#include "sdk/monitor/code/objects.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/gates/stubs.h"
#include "sdk/monitor/process/grant.h"
#include "sdk/monitor/process/zone.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/sdk/entries.h"
#include "sdk/monitor/sdk/exports.h"
#include "sdk/monitor/sdk/holding.h"
#include "sdk/monitor/sdk/sdk.h"
#include "sdk/monitor/sdk/shared.h"

#include <fcntl.h>

struct kw_strict kw_stricts[KW_MAX_DOMAINS];

extern const uintptr_t kw_strict_gates[KW_MAX_DOMAINS];
extern char kw_view_strict_gate[];

uintptr_t kw_strict_gate(const struct kw_domain *domain)
{
    return kw_fixed.pku ? kw_strict_gates[domain->number] : (uintptr_t)kw_view_strict_gate;
}

static _Noreturn void refuse(const struct kw_domain *domain, const char *path, const char *why)
{
    kw_refuse("can't put %s in domain \"%s\": %s", path, domain->rule->name, why);
}

static long must(const struct kw_domain *domain, const char *path, long result)
{
    if (kw_failed(result))
        refuse(domain, path, kw_error_text(result));
    return result;
}

/* The part of the data that the file fills. The rest starts as zeros. */
static size_t initialised_size(const struct kw_image *image, const struct kw_elf *elf)
{
    const Elf64_Phdr *last = &elf->loads[elf->load_count - 1];
    uintptr_t end = image->base + last->p_vaddr + last->p_filesz;
    return kw_min(kw_between(image->data.start, end).size, image->data.size);
}

static void map_library(const struct kw_domain *domain, const char *path)
{
    struct kw_strict *strict = &kw_stricts[domain->number];
    struct kw_source source;
    if (strict->library_count == KW_MAX_PRIVATE_LIBRARIES)
        refuse(domain, path, "a domain has at most four libraries");
    long file = must(domain, path, kw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
    long result = kw_source_open(&source, file);
    if (result == -ENOEXEC)
        refuse(domain, path, source.problem);
    must(domain, path, result);

    struct kw_placement placement = {.base = kw_loader_map(&source, path)};
    must(domain, path, kw_object_install(&source, &placement));
    struct kw_object *object = kw_object_with_base(placement.base);
    object->opened = true;
    kw_copy_text(object->name, sizeof(object->name), kw_basename(path));
    const struct kw_image *image = &object->image;
    if (image->scattered_data)
        refuse(domain, path, "its writable segments aren't adjacent");
    if (!strict->library_count) {
        const Elf64_Ehdr *header = &source.elf.header;
        strict->base = image->base;
        strict->headers = (struct kw_range){image->span.start + header->e_phoff,
                                            header->e_phnum * sizeof(Elf64_Phdr)};
        if (source.elf.loads->p_offset ||
            header->e_phoff + strict->headers.size > source.elf.loads->p_filesz)
            refuse(domain, path, "its program headers aren't in its first segment");
    }
    strict->libraries[strict->library_count++] = (struct kw_private_library){
        *image, placement.trampolines, path, {0, initialised_size(image, &source.elf)}};
    kw_source_close(&source);
    kw_syscall(SYS_close, file);
}

static uintptr_t resolve(const char *name, const void *context)
{
    kw_each_private_library ((const struct kw_domain *)context, library) {
        const Elf64_Sym *symbol = kw_image_next(&library->image, name, NULL);
        if (symbol && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
            ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
            return library->image.base + symbol->st_value;
    }
    return kw_find_import(name);
}

static void enclose(const struct kw_domain *domain, struct kw_private_library *library)
{
    struct kw_range data = library->image.data;
    kw_loader_relocate(&library->image, library->path, resolve, domain);
    if (!data.size)
        return;
    /* Whole units, which no other block shares. */
    void *copy = kw_heap_allocate(domain, kw_max(library->initial.size, KW_UNIT + 1));
    if (!copy)
        refuse(domain, library->path, "its data alone is more than max-size");
    library->initial.start = (uintptr_t)memcpy(copy, (void *)data.start, library->initial.size);
    must(domain, library->path, kw_domain_add_data(domain, data));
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
        refuse(domain, path, "it declares no entry point with KW_ENTRY");
    if (entry.count > KW_MAX_ENTRIES - KW_FIRST_ENTRY)
        refuse(domain, path, "it has too many entry points");
    domain->control->entries_made = KW_FIRST_ENTRY + (uint32_t)entry.count;
    kw_holding_start_up(domain);
    must(domain, path, kw_stubs_make(domain, domain->control->entries_made));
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
    strict->kept_units = domain->control->heap.top;
    make_gates(domain);
    if (domain->rule->shared_file.count)
        strict->shared = kw_shared_attach(domain, kw_strings_first(domain->rule->shared_file));
}

void kw_strict_start_up(void)
{
    bool loaded = false;
    kw_each_domain (domain) {
        if (!kw_is_strict(domain) || kw_is_keyless(domain))
            continue;
        kw_domain_borrow(domain);
        set_up(domain);
        kw_domain_return(domain);
        loaded |= domain->rule->libraries.count;
    }
    if (loaded)
        kw_enrol();
}

void kw_strict_count(const struct kw_domain *domain, struct kw_enrolled_domain *enrolled)
{
    /* Everyone can read a page without a key, so it is a witness of nothing. */
    if (kw_is_keyless(domain))
        enrolled->witness = 0;
    enrolled->data_size += kw_stricts[domain->number].shared.size;
    kw_each_private_library (domain, library) {
        enrolled->libraries_loaded++;
        enrolled->data_size += library->image.data.size;
    }
}

const struct kw_domain *kw_strict_owner(struct kw_range range)
{
    kw_each_domain (domain) {
        if (kw_overlaps(range, kw_stricts[domain->number].shared))
            return domain;
        kw_each_private_library (domain, library) {
            if (kw_overlaps(range, library->image.data))
                return domain;
        }
    }
    return NULL;
}
