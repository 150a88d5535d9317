/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/sniff.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/outside/spellings.h"
#include "sdk/monitor/report/tally.h"

#include <fcntl.h>
#include <sys/stat.h>

#define LABEL_END "PRIVATE KEY-----"
#define LARGEST_FILE (64 << 10)
#define DER_SEQUENCE 0x30

/* The second byte sets DER apart from text that starts with "0". */
static bool looks_like_key(long file, char scratch[KW_TLS_MAX_PATH], long size)
{
    const long step = KW_TLS_MAX_PATH - sizeof(LABEL_END);
    for (long offset = 0; offset < size; offset += step) {
        long got = kw_syscall(SYS_pread64, file, scratch, KW_TLS_MAX_PATH - 1, offset);
        if (!offset && got > 2 && *scratch == DER_SEQUENCE &&
            (scratch[1] < 0 || scratch[1] == size - 2))
            return true;
        scratch[got > 0 ? got : 0] = '\0';
        for (long at = 0; at < got; at++) {
            if (kw_after(scratch + at, LABEL_END))
                return true;
        }
    }
    return false;
}

/* A link such as certbot's must stay in the policy, so a tidy path is kept as it is. */
static bool is_tidy(const char *path)
{
    for (const char *at = path; *at; at++) {
        if (kw_after(at, "//") || kw_after(at, "/./") || kw_after(at, "/../"))
            return false;
    }
    return *path == '/';
}

/* Likewise, the last name stays. */
static bool tidy(long directory, const char *path, char text[KW_TLS_MAX_PATH])
{
    const char *name = kw_basename(path);
    kw_copy_text(text, kw_min(KW_TLS_MAX_PATH, (size_t)(name - path) + 1), path);
    if (!kw_real_path(directory, *text ? text : ".", text, KW_TLS_MAX_PATH - strlen(name) - 1))
        return false;
    size_t length = text[1] ? strlen(text) : 0;
    text[length] = '/';
    kw_copy_text(text + length + 1, KW_TLS_MAX_PATH - length - 1, name);
    return true;
}

void kw_sniff_key(long directory, const char *path, char scratch[KW_TLS_MAX_PATH])
{
    struct stat status = {0};
    kw_syscall(SYS_newfstatat, directory, path, &status, 0);
    if (!S_ISREG(status.st_mode) || !status.st_size || status.st_size > LARGEST_FILE)
        return;
    long file = kw_syscall(SYS_openat, directory, path, O_RDONLY | O_CLOEXEC);
    if (kw_failed(file))
        return;
    bool found = looks_like_key(file, scratch, status.st_size);
    kw_syscall(SYS_close, file);
    if (found && is_tidy(path))
        kw_tally_key_file(path);
    else if (found && tidy(directory, path, scratch))
        kw_tally_key_file(scratch);
}
