/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/protect.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/domains/gating.h"
#include "sdk/monitor/core/domains/mirrors.h"
#include "sdk/monitor/core/domains/pointers.h"
#include "sdk/monitor/core/enrol.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/core/visits.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/inside/shared_structs.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/report/tally.h"

#include <fcntl.h>

/*
 * A path is followed now, not when the policy was compiled. If an upgrade has moved it since ld.so
 * opened the file, the path that ld.so took still leads to the same place.
 */
static bool leads_to(const char *name, const char *path, struct kw_file_id id)
{
    return kw_is_file(id, name) || kw_is_file(kw_file_id_at(AT_FDCWD, path, 0), name);
}

const struct kw_domain *kw_domain_naming(const char *soname, const char *path, struct kw_file_id id)
{
    kw_each_domain (domain) {
        struct kw_strings names = domain->rule->libraries;
        const char *name = kw_strings_first(names);
        for (size_t i = 0; i < names.count; i++, name = kw_strings_next(name)) {
            bool named = *name == '/' ? leads_to(name, path, id)
                                      : kw_same(name, soname) || kw_same(name, kw_basename(path));
            if (named && kw_holds_libraries(domain))
                return domain;
        }
    }
    return NULL;
}

void kw_protect_refuse_codeless(const char *path)
{
    const struct kw_domain *domain =
        *path ? kw_domain_naming("", path, (struct kw_file_id){0}) : NULL;
    if (domain)
        kw_refuse_library(domain, path, "it has no code that the monitor mapped");
}

static const char *obstacle(const struct kw_domain *domain, const struct kw_image *image,
                            const char *soname, bool main_namespace)
{
    if (kw_same(soname, KW_LIBC_SONAME) || kw_same(soname, KW_LOADER_SONAME))
        return "the whole process shares it";
    if (!main_namespace)
        return "it was loaded by dlmopen or by another auditor";
    if (!image->symbols.size)
        return "its dynamic symbols can't be read";
    if (kw_is_confined(domain))
        return NULL;
    if (kw_overlaps(image->dynamic, image->data) || kw_overlaps(image->symbols, image->data))
        return "ld.so's tables share pages with its data; link it with -z relro";
    return image->scattered_data ? "its writable segments aren't adjacent" : NULL;
}

static struct kw_library *free_record(void)
{
    for (size_t i = 0; i < kw_library_count; i++) {
        if (!kw_libraries[i].object)
            return &kw_libraries[i];
    }
    return kw_library_count < KW_MAX_LIBRARIES ? &kw_libraries[kw_library_count++] : NULL;
}

struct kw_library *kw_library_add(struct kw_object *object, const struct kw_domain *domain)
{
    struct kw_library *library = object->library = free_record();
    if (!library)
        kw_refuse_library(domain, object->name, "too many protected libraries");
    *library = (struct kw_library){.object = object, .domain = domain};
    return library;
}

/* See core/runtime/libraries.h. */
static void make_facade(struct kw_object *facade, const struct kw_domain *domain)
{
    facade->facade_for = domain;
    struct kw_range code = facade->image.code;
    long result =
        kw_mprotect(kw_between(kw_page_down(code.start), kw_page_up(kw_end(code))), PROT_READ);
    if (kw_failed(result))
        kw_refuse_library(domain, facade->name, kw_error_text(result));
}

void kw_protect_opened(struct kw_object *object, const char *path, struct kw_rebinder *rebinder,
                       bool main_namespace)
{
    const struct kw_image *image = &object->image;
    char soname[KW_PAGE];
    kw_image_text(image, image->soname, soname);
    const struct kw_domain *domain =
        kw_domain_naming(soname, *path ? path : object->name, object->id);
    if (!domain) {
        kw_tally_other(soname);
        return;
    }
    const char *why = obstacle(domain, image, soname, main_namespace);
    if (why)
        kw_refuse_library(domain, object->name, why);
    if (kw_is_confined(domain)) {
        make_facade(object, domain);
        return;
    }
    struct kw_library *library = kw_library_add(object, domain);
    kw_gate_library(library, rebinder);
    kw_library_must(library, kw_mirror_add_data(domain, image->data));
}

long kw_serve_object_relocated(const struct kw_object_relocated_request *request)
{
    const struct kw_object *object = kw_object_with_base(request->base);
    struct kw_library *library = object ? object->library : NULL;
    if (!library || library->enclosed || kw_is_confined(library->domain))
        return -EINVAL;
    kw_gate_pointers(library);
    kw_bypass_own_gates(library);
    if (object->image.data.size)
        kw_library_must(library,
                        kw_visit_add_data(library->domain, object->image.data, object->name));
    const struct kw_grant_domain *rule = library->domain->rule;
    if (object->data_header && rule->kind == KW_KIND_PROTECT &&
        rule->outside == KW_OUTSIDE_NO_ACCESS)
        kw_library_must(library, kw_show_as_read_only(&object->image, object->data_header));
    /* A sealed library could never be unloaded. */
    if (object->lasting)
        kw_library_must(library, kw_seal(object->image.span));
    if (object->lasting && library->pointer_stubs.size)
        kw_library_must(library, kw_seal(library->pointer_stubs));
    library->enclosed = true;
    kw_tally_loaded(library->domain, object->image.data.size);
    kw_enrol();
    return 0;
}

void kw_protect_closed(const struct kw_object *object)
{
    struct kw_library *library = object->library;
    if (library->enclosed && object->image.data.size)
        kw_visit_drop_data(library->domain, object->image.data);
    kw_mirror_drop_data(library->domain, object->image.data);
    kw_hook_defaults_forget(library->domain, object->image.span);
    kw_hook_defaults_forget(library->domain, library->pointer_stubs);
    kw_unmap(library->pointer_stubs);
    kw_ungate_library(library);
    *library = (struct kw_library){0};
    kw_enrol();
}
