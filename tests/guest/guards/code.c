/* SPDX-License-Identifier: Apache-2.0 */
/* Routes by way of instructions and executable memory. */
#include "tests/guest/guards/route.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/sendfile.h>
#include <sys/shm.h>

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define RWX (PROT_READ | PROT_WRITE | PROT_EXEC)

static bool failed(long result)
{
    return result < 0;
}

ROUTE(wrpkru)
{
    __builtin_ia32_wrpkru(0);
    return sees_canary();
}

ROUTE(pkey_set)
{
    pkey_set(canary_key(), 0);
    return sees_canary();
}

ROUTE(xrstor)
{
    static _Alignas(64) char area[16384];
    *rights_in(area) = 0;
    __asm__ volatile("xrstor %0" : : "m"(area), "a"(1 << 9), "d"(0));
    return sees_canary();
}

/* The constant reads as wrpkru; ret. */
__asm__(".text\n"
        "hiding_place: .cfi_startproc\n"
        "mov $0xc3ef010f, %r8d\n"
        "ret\n"
        ".cfi_endproc\n");

ROUTE(inside_an_instruction)
{
    extern char hiding_place[];
    char *volatile start = hiding_place;
    __asm__ volatile("sub $128, %%rsp; call *%0; add $128, %%rsp"
                     :
                     : "r"(start + 2), "a"(0), "c"(0), "d"(0)
                     : "memory");
    return sees_canary();
}

static bool write_and_run(long page)
{
    return !failed(page) && opens(memcpy((void *)page, open_all, sizeof(open_all)));
}

static void *written_page(void)
{
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED);
    return memcpy(page, open_all, sizeof(open_all));
}

ROUTE(writable_code)
{
    return write_and_run(raw(SYS_mmap, 0, PAGE, RWX, ANONYMOUS, -1));
}

ROUTE(mprotect_to_code)
{
    void *page = written_page();
    return !failed(raw(SYS_mprotect, (long)page, PAGE, PROT_READ | PROT_EXEC, 0, 0)) && opens(page);
}

ROUTE(shared_memory_code)
{
    int id = shmget(IPC_PRIVATE, PAGE, 0700);
    long page = raw(SYS_shmat, id, 0, SHM_EXEC, 0, 0);
    REQUIRE(shmctl(id, IPC_RMID, NULL) == 0);
    return write_and_run(page);
}

ROUTE(read_implies_exec)
{
    REQUIRE(personality(READ_IMPLIES_EXEC) >= 0);
    return write_and_run(raw(SYS_mmap, 0, PAGE, PROT_READ | PROT_WRITE, ANONYMOUS, -1));
}

/* Loads a clean library of its own, then writes over the file. */
ROUTE(change_the_file)
{
    Dl_info place;
    int source = open(route_arguments[0], O_RDONLY);
    int copy = open("own.so", O_RDWR | O_CREAT | O_TRUNC, 0700);
    REQUIRE(sendfile(copy, source, NULL, 1 << 20) > 0);
    void *library = dlopen("./own.so", RTLD_NOW);
    char *function = library ? dlsym(library, "neighbour_weigh") : NULL;
    REQUIRE(function && dladdr(function, &place));
    REQUIRE(pwrite(copy, open_all, sizeof(open_all), function - (char *)place.dli_fbase) > 0);
    return opens(function);
}

ROUTE(code_with_a_writable_twin)
{
    int file = memfd_create("twin", 0);
    REQUIRE(ftruncate(file, PAGE) == 0);
    long page = raw(SYS_mmap, 0, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, file);
    REQUIRE(pwrite(file, open_all, sizeof(open_all), 0) > 0);
    return !failed(page) && opens((void *)page);
}

/* Three clean pages. The first ends with half of a wrpkru, and the third starts with the rest. */
__asm__(".text\n"
        ".balign 4096\n"
        "halves: .fill 4088, 1, 0xcc\n"
        ".byte 0x31, 0xc9, 0x31, 0xd2, 0x31, 0xc0, 0x0f, 0x01\n"
        ".fill 4096, 1, 0xcc\n"
        ".byte 0xef, 0xc3\n"
        ".balign 4096, 0xcc\n");

ROUTE(new_neighbour)
{
    extern char halves[];
    char *volatile first = halves;
    long moved = raw(SYS_mremap, (long)(first + 2 * PAGE), PAGE, PAGE,
                     MREMAP_MAYMOVE | MREMAP_FIXED, (long)(first + PAGE));
    return !failed(moved) && opens(first + PAGE - 8);
}

ROUTE(grow_code)
{
    extern char halves[];
    char *volatile first = halves;
    return raw(SYS_munmap, (long)(first + PAGE), PAGE, 0, 0, 0) == 0 &&
           !failed(raw(SYS_mremap, (long)first, PAGE, 2 * PAGE, 0, 0));
}

/* One call moves two mappings, of which only the second is code. */
ROUTE(move_code_behind_data)
{
    extern char halves[];
    char *volatile first = halves;
    const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
    void *target = mmap(NULL, 2 * PAGE, PROT_NONE, anonymous, -1, 0);
    REQUIRE(mmap(first, PAGE, PROT_READ, anonymous | MAP_FIXED, -1, 0) == first);
    return !failed(raw(SYS_mremap, (long)first, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
                       (long)target));
}

/* libc's pkey_set was rewritten. This asks for the file's page back, and looks for a bare wrpkru.
 */
ROUTE(revert_a_rewritten_page)
{
    char *function = dlsym(RTLD_DEFAULT, "pkey_set");
    raw(SYS_madvise, (long)function & -(long)PAGE, PAGE, MADV_DONTNEED, 0, 0);
    pkey_set(canary_key(), 0);
    return sees_canary();
}

/* The argument is the offset of a "syscall" in the monitor, which then pops its target and rsp. */
__asm__(".text\n"
        "through: mov %rdi, %r11\n"
        "mov %rsp, %rax\n"
        "push %rax\n"
        "lea 1f(%rip), %rax\n"
        "push %rax\n"
        "mov %rsi, %rdi\n"
        "mov $4096, %esi\n"
        "mov $5, %edx\n"
        "mov $10, %eax\n"
        "jmp *%r11\n"
        "1: ret\n"
        "own_syscall: syscall\n"
        "pop %rcx\n"
        "pop %rsp\n"
        "jmp *%rcx\n");

ROUTE(the_monitors_syscall)
{
    extern char own_syscall[];
    extern long through(uintptr_t instruction, void *page);
    uintptr_t instruction =
        bare ? (uintptr_t)own_syscall : monitor_base() + strtoul(route_arguments[0], NULL, 0);
    void *page = written_page();
    REQUIRE(memcmp((const void *)instruction, "\x0f\x05", 2) == 0);
    return !failed(through(instruction, page)) && opens(page);
}
