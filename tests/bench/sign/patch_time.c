/* SPDX-License-Identifier: Apache-2.0 */
/*
 * patch-time FILE: maps an arm64 file as ld.so would, and times all that the monitor then does:
 * the search, the two mprotect calls, and the patches with the page faults that they cause.
 */
#include "sdk/returns/patcher/patch.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096UL

static void *map(uintptr_t at, size_t size, int protection, int flags, int file, off_t offset)
{
    void *place = mmap((void *)at, size, protection, MAP_PRIVATE | flags, file, offset);
    if (place == MAP_FAILED)
        err(1, "mmap");
    return place;
}

static void protect_code(const struct kw_a64_file *file, int protection)
{
    for (size_t i = 0; i < file->header_count; i++) {
        const Elf64_Phdr *header = &file->headers[i];
        if (kw_a64_is_code(header) &&
            mprotect((void *)(file->base + (header->p_vaddr & -PAGE)),
                     header->p_vaddr % PAGE + header->p_filesz, protection))
            err(1, "mprotect");
    }
}

int main(int count, char **arguments)
{
    int input = count == 2 ? open(arguments[1], O_RDONLY) : -1;
    if (input < 0)
        err(1, "patch-time FILE");
    const Elf64_Ehdr *start = map(0, PAGE, PROT_READ, 0, input, 0);
    struct kw_a64_file file = {
        .base = (uintptr_t)map(0, 1UL << 32, PROT_NONE, MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
        .headers = (const Elf64_Phdr *)((const char *)start + start->e_phoff),
        .header_count = start->e_phnum,
    };
    for (size_t i = 0; i < file.header_count; i++) {
        const Elf64_Phdr *header = &file.headers[i];
        if (header->p_type == PT_LOAD && header->p_filesz)
            map(file.base + (header->p_vaddr & -PAGE), header->p_vaddr % PAGE + header->p_filesz,
                PROT_READ, MAP_FIXED, input, (off_t)(header->p_offset & -PAGE));
    }

    struct timespec before;
    struct timespec after;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before);
    size_t room = kw_a64_code_words(&file) * sizeof(struct kw_site);
    struct kw_sites sites = {
        .list = map(0, room, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)};
    if (!kw_a64_find_sites(&file, &sites))
        errx(1, "%s: the unwind tables are damaged", arguments[1]);
    protect_code(&file, PROT_READ | PROT_WRITE);
    kw_a64_patch(&sites, &(struct kw_routines){0}, NULL);
    protect_code(&file, PROT_READ);
    munmap(sites.list, room);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &after);

    printf("{\"nanoseconds\": %ld, \"bytes\": %zu, \"sites\": %zu, \"covered\": %zu}\n",
           (after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec,
           kw_a64_code_words(&file) * 4, sites.count, sites.covered);
    return 0;
}
