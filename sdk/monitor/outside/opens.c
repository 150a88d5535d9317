/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/opens.h"

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/state.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/outside/sniff.h"
#include "sdk/monitor/outside/spellings.h"
#include "sdk/monitor/outside/tls.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/tally.h"

#include <fcntl.h>

#define ORIGINAL(type, name) ((type *)kw_provider_link.originals[KW_DETOUR_##name])

typedef int open_function(int, const char *, int, unsigned);
typedef void *stream_function(const char *, const char *, void *);
typedef int root_function(const char *);

enum verdict { AS_USUAL, STUB, REFUSED };

/* No stub can take a write. Where the hooks run, they judge a descriptor that can do both. */
static enum verdict judge(int directory, const char *path, int flags, struct kw_key_walk *walk)
{
    bool writes = (flags & O_ACCMODE) != O_RDONLY;
    if (kw_tally) {
        if (!writes)
            kw_sniff_key(directory, path, walk->name);
        return AS_USUAL;
    }
    if (!path || (flags & O_ACCMODE) == O_WRONLY || (flags & (O_PATH | O_DIRECTORY | O_TRUNC)) ||
        (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL) || (writes && kw_fixed.hooks) ||
        !kw_find_listed_name(directory, path, walk))
        return AS_USUAL;
    if ((flags & O_CREAT) && !kw_file_id_at(directory, path, 0).inode)
        return AS_USUAL;
    struct kw_violation violation = {.cause = KW_CAUSE_PRIVATE_FILE,
                                     .detail = kw_basename(walk->name)};
    if (!writes) {
        kw_tls_load_provider();
        if (kw_provider_link.open_stub)
            return STUB;
    } else if (!kw_forbid(&violation, EACCES,
                          "was refused the key %s for reading and writing at once, which would "
                          "show it the key",
                          walk->name)) {
        return AS_USUAL;
    }
    *kw_libc.errno_location() = EACCES;
    return REFUSED;
}

static int open_for(const void *caller, int directory, const char *path, int flags, unsigned mode)
{
    struct kw_key_walk walk;
    enum verdict verdict = judge(directory, path, flags, &walk);
    if (verdict == AS_USUAL)
        return ORIGINAL(open_function, openat64)(directory, path, flags, mode);
    return verdict == STUB ? kw_provider_link.open_stub(walk.name, flags & O_CLOEXEC, caller) : -1;
}

int kw_open(const char *path, int flags, unsigned mode)
{
    return open_for(__builtin_return_address(0), AT_FDCWD, path, flags, mode);
}

int kw_open_at(int directory, const char *path, int flags, unsigned mode)
{
    return open_for(__builtin_return_address(0), directory, path, flags, mode);
}

static int flags_of(const char *mode)
{
    bool both = false;
    for (const char *letter = mode; *letter && *letter != ','; letter++)
        both |= *letter == '+';
    if (*mode == 'r')
        return both ? O_RDWR : O_RDONLY;
    return *mode == 'a' && both ? O_RDWR | O_CREAT : O_WRONLY;
}

static void *stream_for(const void *caller, const char *path, const char *mode, void *old)
{
    struct kw_key_walk walk;
    enum verdict verdict = judge(AT_FDCWD, path, flags_of(mode), &walk);
    if (verdict == AS_USUAL)
        return (old ? ORIGINAL(stream_function, freopen64)
                    : ORIGINAL(stream_function, fopen64))(path, mode, old);
    return verdict == STUB ? kw_provider_link.open_stream(walk.name, mode, old, caller) : NULL;
}

void *kw_open_stream(const char *path, const char *mode)
{
    return stream_for(__builtin_return_address(0), path, mode, NULL);
}

void *kw_reopen_stream(const char *path, const char *mode, void *old)
{
    return stream_for(__builtin_return_address(0), path, mode, old);
}

/* The provider's file won't be there afterwards, and nor will /proc. */
int kw_change_root(const char *path)
{
    char *root = kw_provider_link.root;
    char real[sizeof(kw_provider_link.root)];
    size_t length = strlen(root);
    if (kw_tls_has_libssl())
        kw_tls_load_provider();
    bool named = kw_real_path(AT_FDCWD, path, real, sizeof(real) - length);
    int result = ORIGINAL(root_function, chroot)(path);
    if (result == 0 && named && real[1])
        kw_copy_text(root + length, sizeof(real) - length, real);
    kw_forget_key_files();
    return result;
}
