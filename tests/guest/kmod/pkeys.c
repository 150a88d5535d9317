// SPDX-License-Identifier: Apache-2.0
// What a process can do with protection keys, on each system-call ABI.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, KEYS = 16, X32_BIT = 0x40000000, IA32_OFFSET = 380 - SYS_pkey_mprotect };

static const char *abi = "x64";

// The three calls have consecutive numbers in both tables.
static long call(long number, long first, long second, long third, long fourth)
{
    long result = 0;
    if (strcmp(abi, "ia32") == 0) {
        __asm__ volatile("int $0x80"
                         : "=a"(result)
                         : "a"(number + IA32_OFFSET), "b"(first), "c"(second), "d"(third),
                           "S"(fourth)
                         : "memory", "r8", "r9", "r10", "r11");
        return (int)result;
    }
    result =
        syscall(number | (strcmp(abi, "x32") == 0 ? X32_BIT : 0), first, second, third, fourth);
    return result < 0 ? -errno : result;
}

static void *map_page(int protection)
{
    return mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
}

// Three lines: the keys that it can allocate, then put on a page, then free.
static int take_all(void)
{
    void *page = map_page(PROT_READ);
    long key = 0;
    while ((key = call(SYS_pkey_alloc, 0, 0, 0, 0)) >= 0)
        printf("%ld ", key);
    const int ran_out = key == -ENOSPC;
    printf("\n");
    for (key = 1; key < KEYS; key++)
        if (call(SYS_pkey_mprotect, (long)page, PAGE, PROT_READ, key) == 0)
            printf("%ld ", key);
    printf("\n");
    for (key = 1; key < KEYS; key++)
        if (call(SYS_pkey_free, key, 0, 0, 0) == 0)
            printf("%ld ", key);
    printf("\n");
    return !ran_out;
}

// The key that the kernel picks for an execute-only page.
static int execute_only(const char *how, int exhaust)
{
    while (exhaust && pkey_alloc(0, 0) >= 0)
        ;
    const int by_mmap = strcmp(how, "mmap") == 0;
    void *page = map_page(by_mmap ? PROT_EXEC : PROT_READ);
    if (!by_mmap && mprotect(page, PAGE, PROT_EXEC) != 0)
        return 1;

    FILE *maps = fopen("/proc/self/smaps", "re");
    char line[512];
    int inside = 0;
    while (maps && fgets(line, sizeof line, maps)) {
        inside |= strtoul(line, NULL, 16) == (unsigned long)page;
        if (inside && strncmp(line, "ProtectionKey:", 14) == 0)
            return printf("%lu\n", strtoul(line + 14, NULL, 10)) < 0;
    }
    return 1;
}

static int hold(void)
{
    printf("%d\n", pkey_alloc(0, 0));
    return fflush(stdout) != 0 || getchar() != EOF;
}

static void open_every_key(void)
{
    __asm__ volatile("wrpkru" : : "a"(0), "c"(0), "d"(0) : "memory");
}

static int peek(const char *address)
{
    const volatile unsigned long *word = (const void *)strtoul(address, NULL, 16);
    open_every_key();
    return printf("%lx\n", *word) < 0;
}

// Has the selftest module copy a word into FILE, which outlives this process.
static int copy_out(const char *address, const char *file)
{
    const int target = open(file, O_RDWR | O_CLOEXEC);
    const int access = open("/sys/kernel/debug/keywall_selftest/access", O_WRONLY | O_CLOEXEC);
    void *buffer = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, target, 0);
    char request[128];
    const int size =
        snprintf(request, sizeof request, "copy-out process address %s %p", address, buffer);
    open_every_key();
    return buffer == MAP_FAILED || write(access, request, (size_t)size) != size;
}

int main(int argc, char **argv)
{
    const char *verb = argc > 1 ? argv[1] : "";
    if (argc == 3 && strcmp(verb, "take-all") == 0) {
        abi = argv[2];
        return take_all();
    }
    if (argc >= 3 && strcmp(verb, "execute-only") == 0)
        return execute_only(argv[2], argc > 3);
    if (strcmp(verb, "hold") == 0)
        return hold();
    if (argc == 3 && strcmp(verb, "peek") == 0)
        return peek(argv[2]);
    if (argc == 4 && strcmp(verb, "copy-out") == 0)
        return copy_out(argv[2], argv[3]);
    return 2;
}
