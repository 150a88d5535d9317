/* SPDX-License-Identifier: Apache-2.0 */
/* inspect-rates FILE...: GB/s over the files' code, held in one buffer; the best of some rounds. */
#include "sdk/inspect/elf.h"
#include "sdk/inspect/scan.h"
#include "sdk/inspect/testing/reference.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 9 };

static uint8_t *code, *copy;
static size_t size;
static enum kw_scanner best;

static size_t scan_with(enum kw_scanner scanner)
{
    struct kw_hit hit;
    size_t count = 0;

    for (size_t at = 0; kw_scan(scanner, code, size, at, &hit); at = hit.offset + 1)
        count++;
    return count;
}

static size_t best_scanner(void)
{
    return scan_with(best);
}

static size_t portable_scanner(void)
{
    return scan_with(KW_SCANNER_PORTABLE);
}

static size_t byte_loop(void)
{
    size_t count = 0;

    for (size_t at = 0; at < size; at++)
        count += reference_match(code, size, at) != NULL;
    return count;
}

static size_t memory_copy(void)
{
    return *(uint8_t *)memcpy(copy, code, size);
}

static double rate(size_t (*volatile work)(void))
{
    clock_t least = 0;

    for (int round = 0; round < ROUNDS; round++) {
        clock_t start = clock();
        work();
        clock_t taken = clock() - start;
        if (!round || taken < least)
            least = taken;
    }
    return (double)size / 1e9 / ((double)least / CLOCKS_PER_SEC);
}

static void append_code(const char *path)
{
    struct kw_elf elf;
    int fd = open(path, O_RDONLY);
    size_t file_size = (size_t)lseek(fd, 0, SEEK_END);
    void *image = mmap(NULL, file_size, PROT_READ, MAP_PRIVATE, fd, 0);

    if (image == MAP_FAILED || kw_elf_open(&elf, image, file_size))
        errx(1, "%s: not a readable ELF file", path);
    for (size_t i = 0; i < elf.code_count; i++) {
        code = realloc(code, size + elf.code[i].size);
        if (!code)
            err(1, "realloc");
        memcpy(code + size, elf.image + elf.code[i].offset, elf.code[i].size);
        size += elf.code[i].size;
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        append_code(argv[i]);
    best = kw_best_scanner();
    copy = malloc(size);
    if (!size || !copy || best_scanner() != byte_loop())
        errx(1, "no code, no memory, or the scanner and the byte loop disagree");
    printf("{\"best\": %f, \"portable\": %f, \"byte loop\": %f, \"memcpy\": %f}\n",
           rate(best_scanner), rate(portable_scanner), rate(byte_loop), rate(memory_copy));
    return 0;
}
