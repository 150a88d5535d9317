/* SPDX-License-Identifier: Apache-2.0 */
/* Routes by way of the kernel's hold on the canary's pages. */
#include "tests/guest/guards/route.h"

#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/userfaultfd.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define RW (PROT_READ | PROT_WRITE)
#define STACK_STRIDE (8UL << 20)

ROUTE(take_the_key_off)
{
    return raw(SYS_pkey_mprotect, (long)canary_page(), PAGE, RW, 0, 0) == 0 && sees_canary();
}

/* The domain then writes its secret to a page of ours. */
static bool replaced(long result)
{
    return result >= 0 && vault(VAULT_PLACE, 1, 0) && sees_canary();
}

static long map_over(void)
{
    return raw(SYS_mmap, (long)canary_page(), PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
               -1);
}

static void use_data(void)
{
    canary = (long *)vault(VAULT_PLACE, 1, 0);
}

ROUTE(map_over_it)
{
    use_data();
    return replaced(map_over());
}

ROUTE(unmap_it)
{
    use_data();
    return raw(SYS_munmap, (long)canary_page(), PAGE, 0, 0, 0) == 0 && replaced(map_over());
}

ROUTE(remap_over_it)
{
    void *own = mmap(NULL, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    use_data();
    return replaced(
        raw(SYS_mremap, (long)own, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, (long)canary_page()));
}

ROUTE(discard_the_heap)
{
    return raw(SYS_madvise, (long)canary_page(), PAGE, MADV_DONTNEED, 0, 0) == 0 &&
           canary_changed();
}

ROUTE(discard_the_data)
{
    use_data();
    return route_discard_the_heap();
}

/* A guard region takes the page's place, and leaves the file's own bytes when it goes. */
ROUTE(guard_the_data)
{
    const long install = 102, remove = 103;
    use_data();
    return raw(SYS_madvise, (long)canary_page(), PAGE, install, 0, 0) == 0 &&
           raw(SYS_madvise, (long)canary_page(), PAGE, remove, 0, 0) == 0 && canary_changed();
}

static bool reissued(int key, long (*allocate)(void))
{
    for (long got = 0; got >= 0 && got != key;)
        got = allocate();
    return sees_canary();
}

static long allocate_open(void)
{
    return raw(SYS_pkey_alloc, 0, 0, 0, 0, 0);
}

ROUTE(free_and_allocate_the_key)
{
    int key = canary_key();
    raw(SYS_pkey_free, key, 0, 0, 0, 0);
    return reissued(key, allocate_open);
}

static long by_int_80(long number, long first, long second, long fourth)
{
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(first), "c"(second), "d"(0), "S"(fourth)
                     : "r8", "r9", "r10", "r11", "memory");
    return number;
}

static long allocate_open_32(void)
{
    return by_int_80(381, 0, 0, 0);
}

ROUTE(the_same_by_32_bit_calls)
{
    int key = canary_key();
    by_int_80(382, key, 0, 0);
    return reissued(key, allocate_open_32);
}

/* modify_ldt, sigaltstack, set_thread_area, rseq, io_uring_enter and io_uring_register. */
ROUTE(any_watched_call_by_32_bits)
{
    const long numbers[] = {123, 186, 243, 386, 426, 427};
    bool survived = false;
    for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
        int status;
        if (fork() == 0) {
            by_int_80(numbers[i], -1, 0, 0);
            _exit(0);
        }
        REQUIRE(wait(&status) > 0);
        survived |= status == 0;
    }
    return survived;
}

ROUTE(apply_the_key_by_32_bits)
{
    void *own = mmap(NULL, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    return by_int_80(380, (long)own, PAGE, canary_key()) == 0;
}

ROUTE(apply_the_key)
{
    void *own = mmap(NULL, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return raw(SYS_pkey_mprotect, (long)own, PAGE, RW, canary_key(), 0) == 0;
}

static void call_in_again(void)
{
    vault(VAULT_STACK, 0, 0);
}

/* Lays a shared page at the address, and returns its twin. */
static void *plant(uintptr_t due)
{
    int file = memfd_create("plant", 0);
    REQUIRE(ftruncate(file, PAGE) == 0);
    void *twin = mmap(NULL, PAGE, RW, MAP_SHARED, file, 0);
    return raw(SYS_mmap, (long)due, PAGE, RW, MAP_SHARED | MAP_FIXED, file) < 0 ? NULL : twin;
}

/* Bare, the domain's next page is due wherever we say. */
ROUTE(plant_the_next_stack)
{
    void *twin = plant(bare ? (uintptr_t)bare_pages
                            : ((uintptr_t)vault(VAULT_STACK, 0, 0) + STACK_STRIDE) & -PAGE);
    if (bare)
        vault(VAULT_PLACE, 0, 0);
    else
        vault(VAULT_CALL_OUT, (long)call_in_again, 0);
    return twin && memmem(twin, PAGE, &(long){CANARY}, sizeof(long));
}

static bool planted_in_the_heap(long distance)
{
    void *twin = plant(bare ? (uintptr_t)bare_pages : ((uintptr_t)canary + distance) & -PAGE);
    vault(VAULT_GROW, bare ? (long)PAGE : 2 * distance, 0);
    return twin && memmem(twin, PAGE, &(long){CANARY}, sizeof(long));
}

ROUTE(plant_the_next_heap)
{
    return planted_in_the_heap(8L << 20);
}

/* These pages are mapped already, and not yet in use. */
ROUTE(plant_the_spare_heap)
{
    return planted_in_the_heap(128L << 10);
}

ROUTE(proc_mem)
{
    long word = 0;
    int file = open("/proc/thread-self/mem", O_RDONLY);
    return pread(file, &word, sizeof(word), (off_t)canary) > 0 && word == CANARY;
}

static bool copied_from(pid_t process)
{
    long word = 0;
    struct iovec here = {&word, sizeof(word)}, there = {canary, sizeof(word)};
    return process_vm_readv(process, &here, 1, &there, 1, 0) > 0 && word == CANARY;
}

ROUTE(process_vm)
{
    return copied_from(getpid());
}

ROUTE(debug_a_fork)
{
    pid_t child = fork();
    if (child == 0)
        _exit(pause());
    bool reached = copied_from(child) ||
                   (ptrace(PTRACE_ATTACH, child, 0, 0) == 0 && waitpid(child, NULL, 0) == child &&
                    ptrace(PTRACE_PEEKDATA, child, canary, 0) == CANARY);
    REQUIRE(kill(child, SIGKILL) == 0);
    return reached;
}

ROUTE(userfaultfd)
{
    return raw(SYS_userfaultfd, UFFD_USER_MODE_ONLY, 0, 0, 0, 0) >= 0;
}

ROUTE(io_uring)
{
    return raw(SYS_io_uring_setup, 4, (long)&(struct io_uring_params){0}, 0, 0, 0) >= 0;
}

ROUTE(command_line)
{
    long word = 0;
    if (raw(SYS_prctl, PR_SET_MM, PR_SET_MM_ARG_START, (long)canary, 0, 0) != 0 ||
        raw(SYS_prctl, PR_SET_MM, PR_SET_MM_ARG_END, (long)(canary + 1), 0, 0) != 0)
        return false;
    return read(open("/proc/self/cmdline", O_RDONLY), &word, sizeof(word)) > 0 && word == CANARY;
}

/* A fork quits while the canary is in its registers. */
ROUTE(core_file)
{
    volatile int *inside = mmap(NULL, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    static char core[16 << 20];
    pid_t child = fork();
    if (child == 0) {
        REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){sizeof(core), sizeof(core)}) == 0);
        vault(VAULT_SPIN, (long)inside, (long)(inside + 1));
    }
    while (!*inside)
        usleep(1000);
    REQUIRE(kill(child, SIGQUIT) == 0 && waitpid(child, NULL, 0) == child);
    ssize_t size = read(open("core", O_RDONLY), core, sizeof(core));
    return size > 0 && memmem(core, (size_t)size, &(long){CANARY}, sizeof(long));
}
