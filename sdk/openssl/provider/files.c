/* SPDX-License-Identifier: Apache-2.0 */
/*
 * When the program opens a key file to read it, it gets a copy in memory with stubs in place of
 * the private keys. The file itself is unchanged, and only the domain reads it.
 */
#include "sdk/openssl/provider/provider.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* No stub is encrypted, so a program that reads the passphrase's file has no use for the real one.
 */
#define NO_PASSPHRASE "the passphrase stays in Keywall's domain\n"

/* A copy, since the domain takes no argument that lies in the monitor. */
static char passphrase_path[sizeof(monitor->passphrase)];

struct kw_tls_file file_named(const char *name)
{
    return (struct kw_tls_file){{name, strlen(name)},
                                kw_tls_above_root(monitor, name),
                                {passphrase_path, strlen(passphrase_path)}};
}

bool may_hold_keys(const char *name)
{
    if (!__atomic_load_n(&monitor->shares_view, __ATOMIC_SEQ_CST))
        __atomic_store_n(&monitor->has_keys, true, __ATOMIC_SEQ_CST);
    if (!__atomic_load_n(&monitor->shares_view, __ATOMIC_SEQ_CST))
        return true;
    say("was refused the key %s, since its threads would share the mprotect back end's one view "
        "(allow it with unsafe: [threads-share-view])",
        name);
    return false;
}

static long write_whole(int file, const void *bytes, size_t size)
{
    long written = pwrite(file, bytes, size, 0);
    return written == (long)size ? 0 : -(written < 0 ? errno : ENOSPC);
}

static long copy_public_text(const char *name, int file)
{
    if (strcmp(name, monitor->passphrase) == 0)
        return write_whole(file, NO_PASSPHRASE, strlen(NO_PASSPHRASE));
    /* Each stub repeats the path, so the text can outgrow the file. */
    struct kw_tls_read_file request = {file_named(name), {NULL, 3UL * KW_TLS_MAX_FILE}};
    request.text.data =
        mmap(NULL, request.text.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (request.text.data == MAP_FAILED)
        return -errno;
    long result = monitor->enter(KW_TLS_READ_FILE, &request);
    if (result > 0)
        result = write_whole(file, request.text.data, (size_t)result);
    munmap(request.text.data, request.text.size);
    return result;
}

static int open_stub(const char *name, bool close_on_exec, const void *caller)
{
    if (!may_hold_keys(name)) {
        errno = EPERM;
        return -1;
    }
    int file = memfd_create("keywall-key-stub", close_on_exec ? MFD_CLOEXEC : 0);
    long result = file < 0 ? -errno : copy_public_text(name, file);
    if (result == 0) {
        fchmod(file, S_IRUSR | S_IWUSR); /* Servers refuse a key that others can read. */
        check_reader(name, caller);
        return file;
    }
    if (file >= 0)
        close(file);
    say("can't read the key file %s into domain \"%s\": %s", name, monitor->rule.domain,
        error_text(result));
    errno = result > -4096 ? (int)-result : EINVAL;
    return -1;
}

static void *open_stream(const char *name, const char *mode, void *old, const void *caller)
{
    int file = open_stub(name, strchr(mode, 'e'), caller);
    if (file < 0)
        return NULL;
    /* A libcrypto that binds its own calls goes on to decode the stub with no other detour. */
    if (is_in_library(caller, KW_TLS_LIBCRYPTO))
        activate(NULL);
    char link[32];
    (void)snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
    FILE *stream = old ? ORIGINAL(freopen64)(link, mode, old) : fdopen(file, "r");
    if (old || !stream)
        close(file);
    return stream;
}

void detour_files(void)
{
    memcpy(passphrase_path, monitor->passphrase, sizeof(passphrase_path));
    monitor->open_stub = open_stub;
    monitor->open_stream = open_stream;
}
