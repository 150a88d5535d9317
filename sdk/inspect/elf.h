/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Reads an x86-64 program or shared library from its file's bytes, trusting none of them. The
 * image may have any alignment, and must not change while it is in use.
 *
 * An "address" is always a link-time virtual address, and an "offset" a position in the file.
 */
#ifndef KEYWALL_INSPECT_ELF_H
#define KEYWALL_INSPECT_ELF_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KW_ELF_PAGE UINT64_C(4096)
#define KW_ELF_MAX_LOADS 64

static inline uint64_t kw_elf_page_down(uint64_t value)
{
    return value & ~(KW_ELF_PAGE - 1);
}

static inline uint64_t kw_elf_page_up(uint64_t value)
{
    return kw_elf_page_down(value + KW_ELF_PAGE - 1);
}

/* Whole pages that executable segments map, with whatever else the file has on them. */
struct kw_code_range {
    uint64_t address; /* Page-aligned. */
    uint64_t offset;  /* Page-aligned. */
    uint64_t size;    /* Whole pages, unless the file ends first: the rest then reads as zeros. */
};

struct kw_elf {
    const uint8_t *image;
    size_t size;
    Elf64_Ehdr header;
    uint64_t start, end; /* The page-aligned span of all PT_LOAD segments. */
    size_t load_count;
    Elf64_Phdr loads[KW_ELF_MAX_LOADS]; /* Ascending, disjoint, and inside the file. */
    size_t code_count;
    struct kw_code_range code[KW_ELF_MAX_LOADS]; /* Ascending and disjoint. */
};

/*
 * Checks the ELF header and the program headers, and touches nothing else. Returns NULL, or a
 * static string that says what is wrong, to be printed after the file's name.
 */
const char *kw_elf_open(struct kw_elf *elf, const void *image, size_t size);

/* Copies out program header `index`; false past the last. */
bool kw_elf_segment(const struct kw_elf *elf, size_t index, Elf64_Phdr *segment);

/* Copies out the first program header of a type, such as PT_DYNAMIC. */
bool kw_elf_find_segment(const struct kw_elf *elf, uint32_t type, Elf64_Phdr *segment);

/* Copies out section header `index`; false past the last, or if it lies outside the file. */
bool kw_elf_section(const struct kw_elf *elf, size_t index, Elf64_Shdr *section);

/* The value of the first dynamic entry with this tag. */
bool kw_elf_dynamic(const struct kw_elf *elf, int64_t tag, uint64_t *value);

/* The file's bytes [offset, offset + size), or NULL if it doesn't have them all. */
const uint8_t *kw_elf_bytes(const struct kw_elf *elf, uint64_t offset, uint64_t size);

/* The file's bytes from `address` to the end of its segment, and their count; or NULL. */
const uint8_t *kw_elf_at(const struct kw_elf *elf, uint64_t address, uint64_t *available);

/* The code range that holds `address`, or NULL. */
const struct kw_code_range *kw_elf_code_at(const struct kw_elf *elf, uint64_t address);

#ifdef __cplusplus
}
#endif

#endif
