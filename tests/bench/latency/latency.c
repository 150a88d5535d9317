/* SPDX-License-Identifier: Apache-2.0 */
/*
 * latency [NAME...]: the cost of basic kernel operations, after LMBench's latency suite as the
 * IskiOS paper reports it. Prints "NAME<tab>COST" for each, in the unit of instructions.h.
 */
#define _GNU_SOURCE
#include "tests/bench/instructions.h"

#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(call) checked((long)(call), #call)

enum { PAGE = 4096, FILE_SIZE = 128 * PAGE, BUSYBOX_DESCRIPTOR = 99 };
#define BUSYBOX "/proc/self/fd/99"

static char path[] = "/dev/shm/latency-XXXXXX";
static int file, zero, null, to_peer, from_peer, highest_watched;
static fd_set watched;
static volatile char *page;
static sigjmp_buf after_fault;

static int checked(long result, const char *call)
{
    if (result == -1)
        err(1, "%s", call);
    return (int)result;
}

static char *map(size_t size, int protection, int flags, int descriptor)
{
    char *memory = mmap(NULL, size, protection, flags, descriptor, 0);

    if (memory == MAP_FAILED)
        err(1, "mmap");
    return memory;
}

static void reap(pid_t child)
{
    int status;

    CHECK(waitpid(child, &status, 0));
    if (status != 0)
        errx(1, "a child ended with wait status %#x", (unsigned)status);
}

/* Files */

static void null_syscall(void)
{
    CHECK(getppid());
}

static void open_close(void)
{
    close(CHECK(open(path, O_RDONLY)));
}

static void read_byte(void)
{
    char byte;

    CHECK(read(zero, &byte, 1));
}

static void write_byte(void)
{
    CHECK(write(null, "", 1));
}

static void stat_path(void)
{
    struct stat status;

    CHECK(stat(path, &status));
}

static void stat_descriptor(void)
{
    struct stat status;

    CHECK(fstat(file, &status));
}

static void lock_unlock(void)
{
    CHECK(fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1}));
    CHECK(fcntl(file, F_SETLK, &(struct flock){.l_type = F_UNLCK, .l_len = 1}));
}

static int bound_socket(int type, struct sockaddr_in *address)
{
    int descriptor = CHECK(socket(AF_INET, type, 0));
    socklen_t size = sizeof *address;

    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    CHECK(bind(descriptor, (struct sockaddr *)address, size));
    CHECK(getsockname(descriptor, (struct sockaddr *)address, &size));
    return descriptor;
}

static void watch_copies(int descriptor, int count)
{
    while (count--) {
        highest_watched = CHECK(dup(descriptor));
        FD_SET(highest_watched, &watched);
    }
}

static void watch_files(int count)
{
    watch_copies(file, count);
}

static void watch_sockets(int count)
{
    struct sockaddr_in address;
    int listener = bound_socket(SOCK_STREAM, &address);

    CHECK(listen(listener, 1));
    watch_copies(listener, count);
}

static void select_watched(void)
{
    fd_set writable = watched;

    CHECK(select(highest_watched + 1, NULL, &writable, NULL, &(struct timeval){0}));
}

/* Memory and signals */

static void map_touch_unmap(void)
{
    volatile char *memory = map(FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file);

    for (size_t offset = 0; offset < FILE_SIZE; offset += PAGE)
        memory[offset] = 1;
    CHECK(munmap((void *)memory, FILE_SIZE));
}

static void map_page(int protection)
{
    page = map(PAGE, protection, MAP_SHARED, file);
}

/* Includes the call that drops the page again. */
static void page_fault(void)
{
    page[0] = 1;
    CHECK(madvise((void *)page, PAGE, MADV_DONTNEED));
}

static void on_signal(int number)
{
    if (number == SIGSEGV)
        siglongjmp(after_fault, 1);
}

static void handle(int number)
{
    CHECK(sigaction(number, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER},
                    NULL));
}

static void never_called(int number)
{
    _exit(number);
}

static void change_handler(void)
{
    static bool turn;
    struct sigaction action = {.sa_handler = (turn = !turn) ? on_signal : never_called};

    CHECK(sigaction(SIGUSR1, &action, NULL));
}

static void deliver_signal(void)
{
    CHECK(kill(getpid(), SIGUSR1));
}

static void handle_faults(int protection)
{
    map_page(protection);
    handle(SIGSEGV);
}

static void protection_fault(void)
{
    if (sigsetjmp(after_fault, 0) == 0) {
        page[0] = 1;
        errx(1, "a write to a read-only page went through");
    }
}

/* Processes */

static void spawn(char *const command[])
{
    pid_t child = CHECK(fork());

    if (child == 0)
        _exit(command ? execve(BUSYBOX, command, (char *[]){NULL}) : 0);
    reap(child);
}

static void fork_exit(void)
{
    spawn(NULL);
}

/* The guest's programs are on 9p, and waiting for the host would be counted. */
static void copy_busybox(int unused)
{
    int original = CHECK(open("/bin/busybox", O_RDONLY));
    int copy = CHECK(memfd_create("busybox", 0));

    (void)unused;
    while (CHECK(sendfile(copy, original, NULL, FILE_SIZE)) > 0)
        continue;
    CHECK(dup2(copy, BUSYBOX_DESCRIPTOR));
    CHECK(chdir("/proc"));
}

static void fork_execve(void)
{
    spawn((char *[]){"true", NULL});
}

static void fork_shell(void)
{
    spawn((char *[]){"sh", "-c", "exec -a true " BUSYBOX, NULL});
}

static void fill_memory(int mebibytes)
{
    size_t size = (size_t)mebibytes << 20;
    char *memory = map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);

    copy_busybox(0);
    CHECK(madvise(memory, size, MADV_NOHUGEPAGE));
    for (size_t offset = 0; offset < size; offset += PAGE)
        memory[offset] = 1;
}

static void spawn_by_libc(void)
{
    pid_t child;

    if (posix_spawn(&child, BUSYBOX, NULL, NULL, (char *[]){"true", NULL}, (char *[]){NULL}))
        errx(1, "posix_spawn");
    reap(child);
}

static void spawn_by_vfork(void)
{
    pid_t child = vfork(); /* NOLINT(*vfork) */

    if (child == 0)
        _exit(execve(BUSYBOX, (char *[]){"true", NULL}, (char *[]){NULL})); /* NOLINT(*Vfork) */
    reap(CHECK(child));
}

static void *meet_the_others(void *barrier)
{
    pthread_barrier_wait(barrier);
    return NULL;
}

static void have_threads(int count)
{
    pthread_t threads[count];
    pthread_barrier_t barrier;

    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (int i = 0; i < count; i++) {
        if (pthread_create(&threads[i], NULL, meet_the_others, &barrier))
            errx(1, "pthread_create");
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static bool is_new_peer(void)
{
    if (CHECK(fork()) != 0)
        return false;
    CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL));
    return true;
}

static void start_echo(int input, int output)
{
    char byte;

    if (!is_new_peer())
        return;
    while (read(input, &byte, 1) == 1)
        CHECK(write(output, &byte, 1));
    _exit(0);
}

static void echo_over_pipes(int flags)
{
    int there[2], back[2];

    CHECK(pipe2(there, flags));
    CHECK(pipe2(back, flags));
    to_peer = there[1];
    from_peer = back[0];
    start_echo(there[0], back[1]);
}

static void echo_over_unix(int type)
{
    int pair[2];

    CHECK(socketpair(AF_UNIX, type, 0, pair));
    to_peer = from_peer = pair[0];
    start_echo(pair[1], pair[1]);
}

static void echo_over_ip(int type)
{
    struct sockaddr_in ours, theirs;
    int peer = bound_socket(type, &theirs);

    to_peer = from_peer = bound_socket(type, &ours);
    if (type == SOCK_STREAM)
        CHECK(listen(peer, 1));
    CHECK(connect(to_peer, (struct sockaddr *)&theirs, sizeof theirs));
    if (type == SOCK_STREAM)
        peer = CHECK(accept(peer, NULL, NULL));
    else
        CHECK(connect(peer, (struct sockaddr *)&ours, sizeof ours));
    start_echo(peer, peer);
}

static void round_trip(void)
{
    char byte = 0;

    if (write(to_peer, &byte, 1) != 1 || read(from_peer, &byte, 1) != 1)
        err(1, "round trip");
}

/* The peer inherits our one CPU, so a yield switches there and back. */
static void start_yielder(int policy)
{
    CHECK(sched_setscheduler(0, policy, &(struct sched_param){.sched_priority = 1}));
    if (is_new_peer())
        for (;;)
            sched_yield();
}

static void yield(void)
{
    CHECK(sched_yield());
}

static const struct operation {
    const char *name;
    void (*run)(void);
    unsigned calls;
    void (*prepare)(int);
    int argument;
} operations[] = {
    {"syscall", null_syscall, 100, NULL, 0},
    {"open-close", open_close, 50, NULL, 0},
    {"read", read_byte, 100, NULL, 0},
    {"write", write_byte, 100, NULL, 0},
    {"select-10", select_watched, 50, watch_files, 10},
    {"select-100-tcp", select_watched, 20, watch_sockets, 100},
    {"select-200", select_watched, 20, watch_files, 200},
    {"stat", stat_path, 50, NULL, 0},
    {"fstat", stat_descriptor, 100, NULL, 0},
    {"fcntl", lock_unlock, 50, NULL, 0},
    {"mmap-munmap", map_touch_unmap, 2, NULL, 0},
    {"fork-exit", fork_exit, 4, NULL, 0},
    {"fork-execve", fork_execve, 2, copy_busybox, 0},
    {"fork-shell", fork_shell, 2, copy_busybox, 0},
    {"sigaction", change_handler, 100, NULL, 0},
    {"signal-delivery", deliver_signal, 50, handle, SIGUSR1},
    {"protection-fault", protection_fault, 50, handle_faults, PROT_READ},
    {"page-fault", page_fault, 50, map_page, PROT_READ | PROT_WRITE},
    {"pipe", round_trip, 20, echo_over_pipes, 0},
    {"unix-socket", round_trip, 20, echo_over_unix, SOCK_STREAM},
    {"tcp-socket", round_trip, 20, echo_over_ip, SOCK_STREAM},
    {"udp-socket", round_trip, 20, echo_over_ip, SOCK_DGRAM},
    {"context-switch", yield, 50, start_yielder, SCHED_FIFO},
    {"spawn-from-1-gb", spawn_by_libc, 1, fill_memory, 1024},
    {"vfork-from-1-gb", spawn_by_vfork, 1, fill_memory, 1024},
    {"fork-after-threads", fork_exit, 2, have_threads, 3000},
};
/* The others are measured only by name. */
enum { IN_THE_SUITE = 23 };
static const struct operation *const end = operations + sizeof operations / sizeof *operations;

/* In a process of its own, so that no operation pays for another's set-up. */
static void measure(const struct operation *operation)
{
    pid_t child = CHECK(fork());

    if (child == 0) {
        if (operation->prepare)
            operation->prepare(operation->argument);
        dprintf(1, "%s\t%.1f\n", operation->name, cost_per_call(operation->run, operation->calls));
        _exit(0);
    }
    reap(child);
}

static const struct operation *find(const char *name)
{
    for (const struct operation *operation = operations; operation < end; operation++)
        if (strcmp(operation->name, name) == 0)
            return operation;
    errx(2, "no operation is named \"%s\"", name);
}

int main(int argc, char **argv)
{
    cpu_set_t one_cpu;

    CPU_ZERO(&one_cpu);
    CPU_SET(CHECK(sched_getcpu()), &one_cpu);
    CHECK(sched_setaffinity(0, sizeof one_cpu, &one_cpu));
    zero = CHECK(open("/dev/zero", O_RDONLY));
    null = CHECK(open("/dev/null", O_WRONLY));
    file = CHECK(mkstemp(path));
    CHECK(ftruncate(file, FILE_SIZE));

    for (int i = 1; i < argc; i++)
        measure(find(argv[i]));
    for (int i = 0; argc == 1 && i < IN_THE_SUITE; i++)
        measure(&operations[i]);
    CHECK(unlink(path));
    return 0;
}
