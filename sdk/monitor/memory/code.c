/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/code.h"

#include "sdk/monitor/base/cpu.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/state.h"
#include "sdk/monitor/memory/workspace.h"

#include <fcntl.h>
#include <sys/resource.h>

/* From Linux 6.3. It forbids execve of the file, which vm.memfd_noexec may demand, not mmap. */
#define NOEXEC_SEAL 0x0008U

enum kw_scanner kw_scanner(void)
{
    return kw_cpu.avx2 ? KW_SCANNER_AVX2 : KW_SCANNER_PORTABLE;
}

/* The kernel counts memory files too, and answers a write past the limit with SIGXFSZ. */
static size_t file_size_limit(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    kw_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
    return limit.rlim_cur;
}

size_t kw_frozen_piece(size_t size)
{
    return kw_min(size, kw_max(kw_page_down(file_size_limit()), KW_PAGE));
}

/* Fills a new file from "bytes", or from "source" if that is NULL. */
static long freeze(const char *bytes, long source, size_t size)
{
    if (size > file_size_limit()) {
        kw_warn("can't copy %lu bytes of code under its limit on file size; raise ulimit -f or "
                "LimitFSIZE",
                size);
        return -EFBIG;
    }
    unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
    long file = kw_syscall(SYS_memfd_create, "keywall", flags | NOEXEC_SEAL);
    if (file == -EINVAL)
        file = kw_syscall(SYS_memfd_create, "keywall", flags);
    if (kw_failed(file))
        return file;

    long result = 0;
    for (size_t done = 0; done < size && !kw_failed(result); done += (size_t)result) {
        size_t offset = done;
        result = bytes ? kw_syscall(SYS_write, file, bytes + done, size - done)
                       : kw_syscall(SYS_sendfile, file, source, &offset, size - done);
        result = result ? result : -EIO;
    }
    if (!kw_failed(result))
        result = kw_syscall(SYS_fcntl, file, F_ADD_SEALS,
                            F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
    if (kw_failed(result))
        kw_syscall(SYS_close, file);
    return kw_failed(result) ? result : file;
}

long kw_freeze_bytes(const void *bytes, size_t size)
{
    return freeze(bytes, -1, size);
}

long kw_freeze_file(long file, size_t size)
{
    return freeze(NULL, file, size);
}

long kw_map_code(struct kw_range pages, long file, uint64_t offset)
{
    long result = kw_syscall(SYS_mmap, pages.start, pages.size, PROT_READ | PROT_EXEC,
                             MAP_PRIVATE | MAP_FIXED, file, offset);
    return kw_failed(result) ? result : 0;
}

/* A neighbour that isn't readable isn't code now, and has its own seams checked if it becomes so.
 */
bool kw_seams_have_sequence(struct kw_range pages, const uint8_t *bytes, size_t size)
{
    const uint8_t *before = (const uint8_t *)pages.start - KW_SEQUENCE_MAX;
    const uint8_t *after = (const uint8_t *)kw_end(pages);
    return (kw_readable(pages.start - 1) && kw_scan_seam(before, KW_SEQUENCE_MAX, bytes, size)) ||
           (size == pages.size && kw_readable(kw_end(pages)) &&
            kw_scan_seam(bytes, size, after, KW_SEQUENCE_MAX));
}

static long inspect(struct kw_range pages, long file)
{
    struct kw_hit hit;
    long view = kw_view_file(file, pages.size);
    if (kw_failed(view))
        return view;
    const uint8_t *bytes = (const uint8_t *)view;
    bool found = kw_scan(kw_scanner(), bytes, pages.size, 0, &hit) ||
                 kw_seams_have_sequence(pages, bytes, pages.size);
    kw_unmap((struct kw_range){(uintptr_t)view, pages.size});
    return found ? KW_HAS_SEQUENCE : 0;
}

static long place_piece(struct kw_range pages, const void *bytes)
{
    long file = kw_freeze_bytes(bytes, pages.size);
    if (kw_failed(file))
        return file;
    long result = kw_fixed.back_end.guarded ? inspect(pages, file) : 0;
    if (!kw_failed(result))
        result = kw_map_code(pages, file, 0);
    kw_syscall(SYS_close, file);
    return result;
}

long kw_place_code(struct kw_range pages, const void *bytes)
{
    size_t piece = kw_frozen_piece(pages.size);
    long result = 0;
    for (size_t at = 0; at < pages.size && !kw_failed(result); at += piece)
        result = place_piece((struct kw_range){pages.start + at, kw_min(piece, pages.size - at)},
                             (const char *)bytes + at);
    return result;
}
