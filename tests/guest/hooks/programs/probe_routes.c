// SPDX-License-Identifier: Apache-2.0
/* Kernel interfaces that ignore protection keys, tried on the probe itself or on another probe. */
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/io_uring.h>
#include <linux/perf_event.h>
#include <linux/userfaultfd.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/guest/hooks/programs/probe.h"

/* The same in every probe, so that one can name another's. */
#define CANARY (WITNESS + 16 * PAGE)
#define CANARY_VALUE 0x5a

static pid_t target(const char *pid)
{
    return *pid ? (pid_t)strtol(pid, NULL, 10) : getpid();
}

/* A byte behind a closed key. */
static int plant_canary(const char *unused)
{
    const int prot = PROT_READ | PROT_WRITE;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    char *page = (char *)must((long)mmap((void *)CANARY, PAGE, prot, flags, -1, 0), "mmap");

    (void)unused;
    *page = CANARY_VALUE;
    return error_of(pkey_mprotect(page, PAGE, prot, pkey_alloc(0, PKEY_DISABLE_ACCESS)));
}

static int canary_error(long result, char byte)
{
    if (result == -1)
        return errno;
    return byte == CANARY_VALUE ? 0 : ENODATA;
}

static int read_mem(const char *path)
{
    const int fd = open(path, O_RDONLY);
    char byte = 0;
    const long result = fd < 0 ? -1 : pread(fd, &byte, 1, CANARY);

    return canary_error(result, byte);
}

static int read_file(const char *path)
{
    const int fd = open(path, O_RDONLY);
    char byte;

    return error_of(fd < 0 ? -1 : read(fd, &byte, 1));
}

static int copy_in(const char *pid)
{
    char byte = 0;
    const struct iovec local = {&byte, 1};
    const struct iovec remote = {(void *)CANARY, 1};
    const long result = process_vm_readv(target(pid), &local, 1, &remote, 1, 0);

    return canary_error(result, byte);
}

/* Into a file's pages, where a test can see what arrived even if the probe is killed. */
static int copy_to_file(const char *path)
{
    const int fd = (int)must(open(path, O_RDWR), path);
    const struct iovec local = {mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, fd, 0), 1};
    const struct iovec remote = {(void *)CANARY, 1};

    return error_of(process_vm_readv(getpid(), &local, 1, &remote, 1, 0));
}

static int copy_out(const char *pid)
{
    char byte = CANARY_VALUE;
    const struct iovec local = {&byte, 1};
    const struct iovec remote = {(void *)CANARY, 1};

    return error_of(process_vm_writev(target(pid), &local, 1, &remote, 1, 0));
}

static int trace(const char *pid)
{
    return error_of(*pid ? ptrace(PTRACE_SEIZE, target(pid), 0, 0)
                         : ptrace(PTRACE_TRACEME, 0, 0, 0));
}

static int sample(const char *pid)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof(attributes),
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .exclude_kernel = 1};

    return error_of(syscall(SYS_perf_event_open, &attributes, target(pid), -1, -1, 0));
}

static int create(const char *what)
{
    struct io_uring_params ring = {0};
    union bpf_attr map = {
        .map_type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .value_size = 4, .max_entries = 1};

    switch (*what) {
    case 'u':
        return error_of(syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY));
    case 'i':
        return error_of(syscall(SYS_io_uring_setup, 1, &ring));
    default:
        return error_of(syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map)));
    }
}

static int move_arguments(const char *unused)
{
    unsigned long end = (unsigned long)&end & ~(PAGE - 1);

    (void)unused;
    return error_of(prctl(PR_SET_MM, PR_SET_MM_ARG_START, end, 0, 0));
}

const struct action route_actions[] = {
    {"canary", plant_canary},   {"mem", read_mem},      {"read", read_file},
    {"vm-read", copy_in},       {"vm-write", copy_out}, {"vm-read-into", copy_to_file},
    {"ptrace", trace},          {"perf", sample},       {"create", create},
    {"set-mm", move_arguments}, {NULL, NULL},
};
