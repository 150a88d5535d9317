/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/code/first_objects.h"

#include "sdk/inspect/function.h"
#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/state.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/code/install.h"
#include "sdk/monitor/core/code/objects.h"
#include "sdk/monitor/core/code/source.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/memory/code.h"

#include <fcntl.h>

static long open_source(struct kw_source *source, const char *path, const char *fallback)
{
    long file = kw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file == -ENOENT && fallback)
        file = kw_syscall(SYS_openat, AT_FDCWD, path = fallback, O_RDONLY | O_CLOEXEC);
    if (kw_failed(file))
        kw_refuse("can't read %s to inspect it: %s", path, kw_error_text(file));
    long result = kw_source_open(source, file);
    if (kw_failed(result))
        kw_refuse("can't inspect %s: %s", path,
                  result == -ENOEXEC ? source->problem : kw_error_text(result));
    return file;
}

/* The first page holds the headers and the build id, so it tells one build from another. */
static void install_mapped(struct kw_source *source, uintptr_t base, const char *path)
{
    const Elf64_Phdr *first = source->elf.loads;
    uintptr_t start = base + first->p_vaddr;
    size_t size = kw_min(first->p_filesz, kw_page_up(start + 1) - start);
    if (!kw_readable(start) ||
        memcmp((const void *)start, source->elf.image + first->p_offset, size) != 0)
        kw_refuse("%s is not the file that the kernel loaded; start the program directly", path);
    struct kw_placement placement = {.base = base, .by_kernel = true};
    long result = kw_object_install(source, &placement);
    if (result == -EACCES)
        kw_syscall(SYS_exit_group, KW_EXIT_REFUSED); /* The reason has been given. */
    if (kw_failed(result))
        kw_refuse("can't map the inspected code of %s: %s", path, kw_error_text(result));
    kw_copy_text(kw_object_with_base(base)->name, KW_NAME_SIZE, kw_basename(path));
    kw_source_close(source);
    kw_syscall(SYS_close, source->original);
}

static bool has_writable_code(const struct kw_elf *elf)
{
    Elf64_Phdr stack;
    bool writable_code = kw_elf_find_segment(elf, PT_GNU_STACK, &stack) && (stack.p_flags & PF_X);
    for (size_t i = 0; i < elf->load_count; i++)
        writable_code |= (elf->loads[i].p_flags & (PF_W | PF_X)) == (PF_W | PF_X);
    return writable_code && !kw_granted(KW_GRANT_WRITABLE_CODE);
}

static void inspect_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)kw_auxv(AT_SYSINFO_EHDR);
    struct kw_hit hit;
    if (!header || !kw_fixed.back_end.guarded)
        return;
    size_t size = kw_page_up(header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
    if (kw_scan(kw_scanner(), (const uint8_t *)header, size, 0, &hit))
        kw_refuse("this kernel's vdso holds a %s at offset 0x%lx; use backend: mprotect",
                  kw_sequence_name(hit.sequence), hit.offset);
}

bool kw_objects_start_up(void)
{
    struct kw_source source;
    char program[KW_PAGE / 4];
    char loader[KW_PAGE / 4];
    Elf64_Phdr headers;
    Elf64_Phdr interpreter;
    inspect_vdso();

    open_source(&source, "/proc/self/exe", (const char *)kw_auxv(AT_EXECFN));
    kw_source_path(&source, program, sizeof(program));
    if (kw_fixed.helper && (kw_is_go(&source.elf) || has_writable_code(&source.elf) ||
                            !kw_elf_find_segment(&source.elf, PT_INTERP, &interpreter)))
        return false;
    if (!kw_elf_find_segment(&source.elf, PT_PHDR, &headers) ||
        !kw_elf_find_segment(&source.elf, PT_INTERP, &interpreter) ||
        !kw_elf_bytes(&source.elf, interpreter.p_offset, interpreter.p_filesz))
        kw_refuse("was started through ld.so; start the program directly");
    kw_copy_text(loader, kw_min(sizeof(loader), interpreter.p_filesz),
                 (const char *)source.elf.image + interpreter.p_offset);
    if (has_writable_code(&source.elf))
        kw_refuse("%s has an executable stack or a writable code segment; relink it, or allow "
                  "that with unsafe: [writable-code]",
                  program);
    install_mapped(&source, kw_auxv(AT_PHDR) - headers.p_vaddr, program);

    open_source(&source, loader, NULL);
    if (!kw_same(kw_elf_soname(&source.elf), KW_LOADER_SONAME))
        kw_refuse("%s is not glibc's loader", loader);
    install_mapped(&source, kw_auxv(AT_BASE), loader);
    return true;
}
