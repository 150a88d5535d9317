/* SPDX-License-Identifier: Apache-2.0 */
/*
 * When the program opens a key file to read it, it gets a copy in memory with stubs in place of
 * the private keys. The file itself is unchanged, and only the domain reads it.
 */
#include "sdk/openssl/pattern.h"
#include "sdk/openssl/provider/provider.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_SYMLINKS 40
#define NOT_A_KEY_FILE (-2)

static __thread char last_path[256];

const char *last_file(void)
{
    return last_path;
}

static long copy_public_text(const char *path, int file)
{
    /* Each stub repeats the path, so the text can outgrow the file. */
    struct kw_tls_read_file request = {{path, strlen(path)}, {NULL, 3UL * KW_TLS_MAX_FILE}};
    request.text.data =
        mmap(NULL, request.text.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (request.text.data == MAP_FAILED)
        return -errno;
    long result = monitor->enter(KW_TLS_READ_FILE, &request);
    if (result > 0) {
        long written = pwrite(file, request.text.data, (size_t)result, 0);
        result = written == result ? 0 : -(written < 0 ? errno : ENOSPC);
    }
    munmap(request.text.data, request.text.size);
    return result;
}

static int open_copy(const char *path, bool close_on_exec)
{
    int file = memfd_create("keywall-key-stub", close_on_exec ? MFD_CLOEXEC : 0);
    long result = file < 0 ? -errno : copy_public_text(path, file);
    if (result == 0)
        return file;
    if (file >= 0)
        close(file);
    if (result == -EISDIR)
        return NOT_A_KEY_FILE;
    say("can't read the key file %s into domain \"%s\": %s", path, monitor->rule.domain,
        error_text(result));
    errno = result > -4096 ? (int)-result : EINVAL;
    return -1;
}

/* Resolves all but the last name, which may itself be a symlink that the policy lists. */
static bool resolve_directory(char path[KW_TLS_MAX_PATH])
{
    char resolved[PATH_MAX];
    char *slash = strrchr(path, '/');
    char name[NAME_MAX + 1];
    if (snprintf(name, sizeof(name), "%s", slash ? slash + 1 : path) > NAME_MAX)
        return false;
    if (slash)
        slash[1] = '\0';
    if (!realpath(slash ? path : ".", resolved))
        return false;
    return snprintf(path, KW_TLS_MAX_PATH, "%s/%s", resolved[1] ? resolved : "", name) <
           KW_TLS_MAX_PATH;
}

static bool follow_link(char path[KW_TLS_MAX_PATH])
{
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof(target) - 1);
    if (size <= 0)
        return false;
    target[size] = '\0';
    size_t keep = target[0] == '/' ? 0 : (size_t)(strrchr(path, '/') + 1 - path);
    return (size_t)snprintf(path + keep, KW_TLS_MAX_PATH - keep, "%s", target) <
           KW_TLS_MAX_PATH - keep;
}

/* Rewrites the path, one symlink at a time, until the policy lists it. */
static bool find_listed_name(char path[KW_TLS_MAX_PATH])
{
    for (int links = 0; links < MAX_SYMLINKS; links++) {
        if (kw_tls_lists(&monitor->rule, path))
            return true;
        if (!resolve_directory(path))
            return false;
        if (kw_tls_lists(&monitor->rule, path))
            return true;
        if (!follow_link(path))
            return false;
    }
    return false;
}

static bool is_in_libcrypto(const void *code)
{
    Dl_info place;
    return dladdr(code, &place) && strstr(place.dli_fname, KW_TLS_LIBCRYPTO);
}

/* OpenSSL opens every key this way. */
static FILE *open_stream(const char *path, const char *mode)
{
    char name[KW_TLS_MAX_PATH];
    int error = errno;
    int file = NOT_A_KEY_FILE;
    if (path && mode[0] == 'r' && !strchr(mode, '+')) {
        snprintf(last_path, sizeof(last_path), "%s", path);
        if (snprintf(name, sizeof(name), "%s", path) < KW_TLS_MAX_PATH && find_listed_name(name))
            file = open_copy(name, strchr(mode, 'e'));
    }
    if (file == NOT_A_KEY_FILE) {
        errno = error;
        return ORIGINAL(fopen64)(path, mode);
    }
    /* A libcrypto that binds its own calls goes on to decode the stub with no other detour. */
    if (file >= 0 && is_in_libcrypto(__builtin_return_address(0)))
        activate();
    FILE *stream = file < 0 ? NULL : fdopen(file, "r");
    if (!stream && file >= 0)
        close(file);
    return stream;
}

/* A server may call this for each request, so only the path's text is compared. */
static int open_at(int directory, const char *path, int flags, mode_t mode)
{
    int file = NOT_A_KEY_FILE;
    if (!(flags & (O_ACCMODE | O_CREAT | O_PATH | O_DIRECTORY)) && path &&
        kw_tls_lists(&monitor->rule, path))
        file = open_copy(path, flags & O_CLOEXEC);
    return file == NOT_A_KEY_FILE ? ORIGINAL(openat64)(directory, path, flags, mode) : file;
}

static int open_here(const char *path, int flags, mode_t mode)
{
    return open_at(AT_FDCWD, path, flags, mode);
}

static int open_without_mode(const char *path, int flags)
{
    return open_at(AT_FDCWD, path, flags, 0);
}

void detour_files(void)
{
    DETOUR(open, open_here);
    DETOUR(open64, open_here);
    DETOUR(__open_2, open_without_mode);
    DETOUR(__open64_2, open_without_mode);
    DETOUR(openat, open_at);
    DETOUR(openat64, open_at);
    DETOUR(fopen, open_stream);
    DETOUR(fopen64, open_stream);
}
