/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/code/source.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/state.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/memory/code.h"
#include "sdk/monitor/memory/workspace.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

/* An access list's write entries show in the group bits. FUSE's owners are whatever it claims. */
static bool only_root_can_change(long file, const struct stat *status)
{
    struct statfs system = {0};
    return status->st_uid == 0 && !(status->st_mode & (S_IWGRP | S_IWOTH)) && status->st_nlink &&
           kw_syscall(SYS_fstatfs, file, &system) == 0 && system.f_type != FUSE_SUPER_MAGIC;
}

static long map_view(struct kw_source *source, size_t size)
{
    long view = kw_view_file(source->file, size);
    if (kw_failed(view))
        return view;
    source->view = (struct kw_range){(uintptr_t)view, size};
    source->problem = kw_elf_open(&source->elf, (const void *)view, size);
    return source->problem ? -ENOEXEC : 0;
}

long kw_source_open(struct kw_source *source, long file)
{
    struct stat status = {0};
    source->file = source->original = file;
    source->view = (struct kw_range){0};
    source->problem = "it is not a regular file with contents";
    long result = kw_syscall(SYS_fstat, file, &status);
    if (kw_failed(result))
        return result;
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return -ENOEXEC;
    source->id = (struct kw_file_id){status.st_dev, status.st_ino};
    if (kw_fixed.back_end.guarded && !only_root_can_change(file, &status)) {
        result = kw_freeze_file(file, (size_t)status.st_size);
        if (kw_failed(result))
            return result;
        source->file = result;
    }
    result = map_view(source, (size_t)status.st_size);
    if (kw_failed(result))
        kw_source_close(source);
    return result;
}

long kw_source_open_code(struct kw_source *source, long file, struct kw_range part,
                         const struct kw_code_range **code)
{
    /* A copy must not become a way round the mount's own rule. */
    struct statfs system = {0};
    kw_syscall(SYS_fstatfs, file, &system);
    long result = system.f_flags & ST_NOEXEC ? -EPERM : kw_source_open(source, file);
    if (kw_failed(result))
        return result;
    for (*code = source->elf.code; *code < source->elf.code + source->elf.code_count; ++*code) {
        if ((*code)->offset == part.start && (*code)->size <= part.size)
            return 0;
    }
    kw_source_close(source);
    return -ENOEXEC;
}

void kw_source_close(struct kw_source *source)
{
    kw_unmap(source->view);
    if (source->file != source->original)
        kw_syscall(SYS_close, source->file);
}

void kw_source_path(const struct kw_source *source, char *path, size_t size)
{
    char link[48];
    kw_format(link, sizeof(link), "/proc/self/fd/%lu", (unsigned long)source->original);
    long length = kw_syscall(SYS_readlink, link, path, size - 1);
    if (kw_failed(length))
        kw_copy_text(path, size, *kw_elf_soname(&source->elf) ? kw_elf_soname(&source->elf) : link);
    else
        path[length] = '\0';
}
