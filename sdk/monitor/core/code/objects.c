/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/code/objects.h"

#include "sdk/inspect/function.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/domains/exports.h"
#include "sdk/monitor/core/domains/protect.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/core/rebind.h"
#include "sdk/monitor/core/returns/shadow.h"
#include "sdk/monitor/core/stand_ins.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/lookup/runtimes.h"

static void forget(struct kw_object *object)
{
    if (object->library)
        kw_protect_closed(object);
    kw_shadow_closed(object);
    *object = (struct kw_object){0};
}

/* A program that maps code itself unmaps it unseen, and leaves a record behind. */
static struct kw_object *record_for(struct kw_range span)
{
    struct kw_object *free = NULL;
    kw_each_object (object) {
        if (kw_overlaps(object->image.span, span))
            forget(object);
        if (!free && !object->image.span.size)
            free = object;
    }
    return free || kw_object_count == KW_MAX_OBJECTS ? free : &kw_objects[kw_object_count++];
}

static size_t tls_size_of(const struct kw_elf *elf)
{
    Elf64_Phdr tls;
    return kw_elf_find_segment(elf, PT_TLS, &tls)
               ? kw_min(tls.p_memsz, INT32_MAX) + kw_min(tls.p_align, INT32_MAX)
               : 0;
}

static struct kw_range unwind_index_of(const struct kw_elf *elf, const struct kw_image *image)
{
    Elf64_Phdr index;
    if (!kw_elf_find_segment(elf, PT_GNU_EH_FRAME, &index))
        return (struct kw_range){0};
    struct kw_range range = {image->base + index.p_vaddr, index.p_memsz};
    bool fits = kw_contains(image->span, range.start) && range.start % sizeof(uint32_t) == 0 &&
                range.size <= kw_end(image->span) - range.start;
    return fits ? range : (struct kw_range){0};
}

static struct kw_range initial_data_of(const struct kw_elf *elf, const struct kw_image *image)
{
    const Elf64_Phdr *last = &elf->loads[elf->load_count - 1];
    uintptr_t end = image->base + last->p_vaddr + last->p_filesz;
    return kw_between(image->data.start, kw_min(end, kw_end(image->data)));
}

static uintptr_t data_header_of(const struct kw_elf *elf, const struct kw_image *image)
{
    const Elf64_Phdr *first = elf->loads;
    struct kw_range tables = {image->base + first->p_vaddr, first->p_offset ? 0 : first->p_filesz};
    Elf64_Phdr load;
    for (size_t i = 0; kw_contains(tables, image->symbols.start) && kw_elf_segment(elf, i, &load);
         i++) {
        uintptr_t header = tables.start + elf->header.e_phoff + i * sizeof(load);
        if (load.p_type == PT_LOAD && (load.p_flags & PF_W) &&
            header + sizeof(load) <= kw_end(tables) &&
            kw_overlaps((struct kw_range){image->base + load.p_vaddr, load.p_memsz}, image->data))
            return header;
    }
    return 0;
}

static long refuse_go(const struct kw_source *source)
{
    char path[KW_PAGE / 4];
    kw_source_path(source, path, sizeof(path));
    kw_warn("can't load %s: it is built with Go, whose runtime makes its own system calls for "
            "signals and threads",
            path);
    return -EACCES;
}

long kw_object_install(const struct kw_source *source, struct kw_placement *placement)
{
    if (kw_is_go(&source->elf))
        return refuse_go(source);
    struct kw_image image;
    kw_image_describe(&image, &source->elf, placement->base);
    struct kw_object *object = record_for(image.span);
    if (!object)
        return -ENOMEM;
    /* A facade's code never runs, and stays as it is mapped by now: only readable. */
    bool is_facade = !placement->by_kernel && !kw_runtime_at(image.span.start) &&
                     kw_is_confined(kw_domain_naming(kw_elf_soname(&source->elf), "", source->id));
    long result = is_facade ? 0 : kw_install(source, placement);
    if (!kw_failed(result))
        *object = (struct kw_object){
            .image = image,
            .id = source->id,
            .trampolines = placement->trampolines,
            .unwind_index = unwind_index_of(&source->elf, &image),
            .initial_data = initial_data_of(&source->elf, &image),
            .tls_size = tls_size_of(&source->elf),
            .data_header = data_header_of(&source->elf, &image),
            .shadowed = kw_shadow_describe(&source->elf, placement->base),
        };
    return result;
}

/* As much of the text as can be read. */
static void copy_path(char copy[KW_PAGE], uintptr_t path)
{
    size_t first = kw_min(kw_page_up(path + 1) - path, KW_PAGE - 1);
    memset(copy, 0, KW_PAGE);
    if (kw_copy_from_outside(copy, (struct kw_range){path, first}) && strlen(copy) == first)
        kw_copy_from_outside(copy + first, (struct kw_range){path + first, KW_PAGE - 1 - first});
}

long kw_serve_object_opened(const struct kw_object_opened_request *request)
{
    char path[KW_PAGE];
    copy_path(path, request->path);
    struct kw_object *object = kw_object_with_base(request->base);
    if (!object) {
        kw_protect_refuse_codeless(path);
        return 0;
    }
    if (object->opened)
        return 0;
    object->opened = true;
    object->lasting = request->lasting;
    if (*path)
        kw_copy_text(object->name, sizeof(object->name), kw_basename(path));

    struct kw_rebinder rebinder = {.image = &object->image};
    if (request->main_namespace) {
        kw_libc_notice(&rebinder);
        kw_tls_notice(&rebinder);
    }
    kw_strict_notice(&rebinder);
    kw_protect_opened(object, path, &rebinder, request->main_namespace);
    long result = kw_rebinder_finish(&rebinder);
    if (object->facade_for)
        object->shadowed = (struct kw_shadowed){0};
    kw_shadow_opened(object);
    if (kw_failed(result))
        kw_refuse("can't take over functions of %s: %s", object->name, kw_error_text(result));
    return 0;
}

long kw_serve_object_closed(const struct kw_object_closed_request *request)
{
    struct kw_object *object = kw_object_with_base(request->base);
    if (!object || kw_runtime_at(object->image.span.start))
        return -EINVAL;
    kw_unmap(object->trampolines);
    forget(object);
    return 0;
}
