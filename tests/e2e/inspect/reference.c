/* SPDX-License-Identifier: Apache-2.0 */
/* Prints "OFFSET NAME FILE" for each sequence on the executable pages of well-formed ELF files. */
#include "sdk/inspect/testing/reference.h"

#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void search(const char *path, const uint8_t *image, size_t size)
{
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Phdr *segments = (const void *)(image + header->e_phoff);

    for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || !segment->p_filesz)
            continue;
        size_t start = segment->p_offset / 4096 * 4096;
        size_t end = (segment->p_offset + segment->p_filesz + 4095) / 4096 * 4096;
        if (end > size)
            end = size;
        for (size_t at = start; at < end; at++) {
            const char *name = reference_match(image + start, end - start, at - start);
            if (name)
                printf("%zu %s %s\n", at, name, path);
        }
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        int fd = open(argv[i], O_RDONLY);
        size_t size = (size_t)lseek(fd, 0, SEEK_END);
        void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (image == MAP_FAILED)
            err(1, "%s", argv[i]);
        search(argv[i], image, size);
        munmap(image, size);
        close(fd);
    }
    return 0;
}
