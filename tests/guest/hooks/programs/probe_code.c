// SPDX-License-Identifier: Apache-2.0
/*
 * Ways to ask the kernel for executable memory. An argument is "rx" or "rwx", or a file. The calls
 * are the probe's own instructions, which the monitor does not redirect.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/guest/hooks/programs/probe.h"

#define RX (PROT_READ | PROT_EXEC)
#define RW (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define LIBRARY "/usr/lib/x86_64-linux-gnu/libm.so.6"

static int raw_error(long result)
{
    return result < 0 ? (int)-result : 0;
}

static long raw_mmap(long prot, long flags, long fd)
{
    register long fourth __asm__("r10") = flags;
    register long fifth __asm__("r8") = fd;
    register long offset __asm__("r9") = 0;
    long result = SYS_mmap;

    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(0L), "S"(PAGE), "d"(prot), "r"(fourth), "r"(fifth), "r"(offset)
                     : "rcx", "r11", "memory");
    return result;
}

static int protection(const char *letters)
{
    return strcmp(letters, "rwx") == 0 ? RX | PROT_WRITE : RX;
}

static long open_file(const char *path)
{
    return must(open(path, O_RDONLY), path);
}

static char *data_page(int flags, long fd)
{
    return (char *)must((long)mmap(NULL, PAGE, RW, flags, (int)fd, 0), "mmap");
}

static int map_anonymous(const char *letters)
{
    return raw_error(raw_mmap(protection(letters), ANONYMOUS, -1));
}

static int map_library(const char *letters)
{
    return raw_error(raw_mmap(protection(letters), MAP_PRIVATE, open_file(LIBRARY)));
}

static int map_shared(const char *letters)
{
    return raw_error(raw_mmap(protection(letters), MAP_SHARED, open_file(LIBRARY)));
}

static int map_file(const char *path)
{
    return raw_error(raw_mmap(RX, MAP_PRIVATE, open_file(path)));
}

static int map_memfd(const char *state)
{
    const int fd = (int)must(memfd_create("code", MFD_ALLOW_SEALING), "memfd_create");

    must(ftruncate(fd, PAGE), "ftruncate");
    if (strcmp(state, "sealed") == 0)
        must(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW), "seal");
    return raw_error(raw_mmap(RX, MAP_PRIVATE, fd));
}

static int protect_anonymous(const char *letters)
{
    const long page = (long)data_page(ANONYMOUS, -1);

    return raw_error(raw_call(SYS_mprotect, page, PAGE, protection(letters), 0));
}

static int protect_with_key(const char *letters)
{
    const long page = (long)data_page(ANONYMOUS, -1);

    return raw_error(raw_call(SYS_pkey_mprotect, page, PAGE, protection(letters), 0));
}

static int protect_library(const char *state)
{
    volatile char *page = data_page(MAP_PRIVATE, open_file(LIBRARY));

    if (strcmp(state, "written") == 0)
        *page = 0;
    return raw_error(raw_call(SYS_mprotect, (long)page, PAGE, RX, 0));
}

static int attach_shared(const char *letters)
{
    const int id = (int)must(shmget(IPC_PRIVATE, PAGE, 0700), "shmget");
    const int flags = protection(letters) == RX ? SHM_EXEC | SHM_RDONLY : SHM_EXEC;
    const int error = raw_error(raw_call(SYS_shmat, id, 0, flags, 0));

    shmctl(id, IPC_RMID, NULL);
    return error;
}

static int imply_exec(const char *call)
{
    const long end = raw_call(SYS_brk, 0, 0, 0, 0);
    int error;

    must(raw_call(SYS_personality, READ_IMPLIES_EXEC, 0, 0, 0), "personality");
    if (strcmp(call, "brk") == 0)
        error = raw_call(SYS_brk, end + 2 * PAGE, 0, 0, 0) == end ? ENOMEM : 0;
    else
        error = raw_error(raw_mmap(RW, ANONYMOUS, -1));
    raw_call(SYS_personality, 0, 0, 0, 0);
    raw_call(SYS_brk, end, 0, 0, 0);
    return error;
}

const struct action code_actions[] = {
    {"map-anonymous", map_anonymous},
    {"map-library", map_library},
    {"map-shared", map_shared},
    {"map-file", map_file},
    {"map-memfd", map_memfd},
    {"protect-anonymous", protect_anonymous},
    {"protect-with-key", protect_with_key},
    {"protect-library", protect_library},
    {"shmat", attach_shared},
    {"imply-exec", imply_exec},
    {NULL, NULL},
};
