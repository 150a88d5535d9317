/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/code/decoder.h"

#include "sdk/abi/container.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/code/loader.h"
#include "sdk/monitor/core/code/source.h"
#include "sdk/monitor/memory/code.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/report/report.h"

#include <fcntl.h>

struct kw_zydis kw_decoder;
static struct kw_range file_pages;

static const char *zydis_path(void)
{
    return kw_asked(KW_GRANT_CONTAINERS) ? KW_CONTAINER_ZYDIS : KW_ZYDIS_PATH;
}

static _Noreturn void failed_check(void)
{
    kw_crash("Zydis failed one of its own checks");
}

static uintptr_t resolve(const char *name, const Elf64_Sym *import, const void *context)
{
    (void)import;
    (void)context;
    if (kw_same(name, "__assert_fail") || kw_same(name, "__stack_chk_fail"))
        return (uintptr_t)failed_check;
    if (kw_same(name, "memcpy"))
        return (uintptr_t)memcpy;
    if (kw_same(name, "memset"))
        return (uintptr_t)memset;
    return kw_same(name, "strlen") ? (uintptr_t)strlen : 0;
}

/* Nothing can rewrite the rewriter, so its code has to be clean as it is. */
static long map_code(const struct kw_source *source, uintptr_t base)
{
    long result = 0;
    for (size_t i = 0; i < source->elf.code_count && !kw_failed(result); i++) {
        const struct kw_code_range *code = &source->elf.code[i];
        struct kw_hit hit;
        if (kw_fixed.back_end.guarded &&
            kw_scan(kw_scanner(), source->elf.image + code->offset, code->size, 0, &hit))
            kw_refuse("%s holds a %s at file offset 0x%lx; use backend: mprotect", zydis_path(),
                      kw_sequence_name(hit.sequence), code->offset + hit.offset);
        result = kw_map_code((struct kw_range){base + code->address, kw_page_up(code->size)},
                             source->file, code->offset);
    }
    return result;
}

static uintptr_t find(const struct kw_image *image, const char *name)
{
    uintptr_t address = kw_image_find(image, name);
    if (!address)
        kw_refuse("%s lacks %s", zydis_path(), name);
    return address;
}

void kw_decoder_start_up(void)
{
    struct kw_source source;
    struct kw_image image;
    const char *path = zydis_path();
    long file = kw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long result = kw_failed(file) ? file : kw_source_open(&source, file);
    if (kw_failed(result))
        kw_refuse("can't load %s: %s", path, kw_error_text(result));
    kw_image_describe(&image, &source.elf, kw_loader_map(&source, path));
    kw_loader_relocate(&image, path, resolve, NULL);
    /* It runs with the monitor's rights, and keeps no state. */
    result = kw_mprotect(image.data, PROT_READ);
    if (!kw_failed(result))
        result = map_code(&source, image.base);
    if (!kw_failed(result))
        result = kw_register_pages(image.span, NULL, NULL);
    if (!kw_failed(result))
        result = kw_seal(image.span);
    if (kw_failed(result))
        kw_refuse("can't map %s: %s", path, kw_error_text(result));
    kw_source_close(&source);
    kw_syscall(SYS_close, file);

    file_pages =
        kw_between(image.span.start, image.relro.size ? image.relro.start : image.data.start);
#define FIND(name) kw_decoder.name = (__typeof__(kw_decoder.name))find(&image, #name);
    KW_ZYDIS_FUNCTIONS(FIND)
}

void kw_decoder_rest(void)
{
    kw_syscall(SYS_madvise, file_pages.start, file_pages.size, MADV_DONTNEED);
}
