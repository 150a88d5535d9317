/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/inspect/output.h"

#include "sdk/inspect/bytes.h"

/* The kernel runs no program whose table is larger than a page. */
#define MAX_SEGMENTS (KW_ELF_PAGE / sizeof(Elf64_Phdr))

struct table {
    uint8_t *bytes;
    size_t count; /* May pass MAX_SEGMENTS; those entries are dropped. */
};

static bool needs_new_segments(const struct kw_plan *plan)
{
    return plan->trampoline_size || plan->data_page_count;
}

/* After the file come a page for the table, and then the trampolines. */
uint64_t kw_output_trampoline_address(const struct kw_elf *elf)
{
    return elf->end + KW_ELF_PAGE;
}

size_t kw_output_size(const struct kw_elf *elf, const struct kw_plan *plan)
{
    return needs_new_segments(plan)
               ? kw_elf_page_up(elf->size) + KW_ELF_PAGE + plan->trampoline_size
               : elf->size;
}

static void append(struct table *table, Elf64_Phdr segment)
{
    if (table->count < MAX_SEGMENTS)
        kw_copy(table->bytes + table->count * sizeof segment, &segment, sizeof segment);
    table->count++;
}

static Elf64_Phdr new_segment(uint32_t flags, uint64_t offset, uint64_t address, uint64_t size)
{
    return (Elf64_Phdr){PT_LOAD, flags, offset, address, address, size, size, KW_ELF_PAGE};
}

/* Appends the part of `rest` below `address`, if there is one, and leaves the other part. */
static void split_off(struct table *table, Elf64_Phdr *rest, uint64_t address, uint32_t flags)
{
    if (address <= rest->p_vaddr || !rest->p_memsz)
        return;
    Elf64_Phdr part = *rest;
    part.p_flags = flags;
    part.p_memsz = kw_min(rest->p_memsz, address - rest->p_vaddr);
    part.p_filesz = kw_min(rest->p_filesz, part.p_memsz);
    append(table, part);

    rest->p_offset += part.p_memsz;
    rest->p_vaddr += part.p_memsz;
    rest->p_paddr += part.p_memsz;
    rest->p_memsz -= part.p_memsz;
    rest->p_filesz -= part.p_filesz;
}

static void append_code(struct table *table, const struct kw_plan *plan, Elf64_Phdr rest)
{
    const uint64_t *pages = plan->data_pages;

    for (size_t i = 0; i < plan->data_page_count; i++) {
        split_off(table, &rest, pages[i], rest.p_flags);
        while (i + 1 < plan->data_page_count && pages[i + 1] == pages[i] + KW_ELF_PAGE)
            i++;
        split_off(table, &rest, pages[i] + KW_ELF_PAGE, (rest.p_flags & ~(uint32_t)PF_X) | PF_R);
    }
    split_off(table, &rest, UINT64_MAX, rest.p_flags);
}

static const char *add_segments(const struct kw_elf *elf, const struct kw_plan *plan,
                                uint8_t *output)
{
    uint64_t offset = kw_elf_page_up(elf->size);
    struct table table = {.bytes = output + offset};
    Elf64_Ehdr header = elf->header;
    Elf64_Phdr segment;
    size_t loads = 0;

    kw_fill(output + elf->size, 0, offset + KW_ELF_PAGE - elf->size);
    for (size_t i = 0; kw_elf_segment(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            append_code(&table, plan, segment);
        else
            append(&table, segment);
        if (segment.p_type != PT_LOAD || ++loads < elf->load_count)
            continue;
        append(&table, new_segment(PF_R, offset, elf->end, KW_ELF_PAGE));
        if (plan->trampoline_size) {
            append(&table, new_segment(PF_R | PF_X, offset + KW_ELF_PAGE,
                                       kw_output_trampoline_address(elf), plan->trampoline_size));
            kw_copy(output + offset + KW_ELF_PAGE, plan->trampolines, plan->trampoline_size);
        }
    }
    if (table.count > MAX_SEGMENTS)
        return "the result would have too many segments";

    for (size_t i = 0; i < table.count; i++) {
        kw_copy(&segment, table.bytes + i * sizeof segment, sizeof segment);
        if (segment.p_type != PT_PHDR)
            continue;
        segment.p_offset = offset;
        segment.p_vaddr = segment.p_paddr = elf->end;
        segment.p_filesz = segment.p_memsz = table.count * sizeof segment;
        kw_copy(table.bytes + i * sizeof segment, &segment, sizeof segment);
    }
    header.e_phoff = offset;
    header.e_phnum = (uint16_t)table.count;
    kw_copy(output, &header, sizeof header);
    return NULL;
}

static const char *check(const uint8_t *output, size_t size)
{
    struct kw_plan_options options = {.scanner = KW_SCANNER_PORTABLE, .inspect = true};
    struct kw_plan plan;
    struct kw_elf elf;
    uint8_t scratch[1];

    if (kw_elf_open(&elf, output, size))
        return "the result would have too many segments, or malformed ones";
    /* With no room for a site, only a clean file gets a plan. */
    return kw_plan_prepare(&plan, &elf, &options, scratch, 0) ? "a sequence remains after rewriting"
                                                              : NULL;
}

const char *kw_output_write(const struct kw_elf *elf, const struct kw_plan *plan, uint8_t *output)
{
    kw_copy(output, elf->image, elf->size);
    for (size_t i = 0; i < plan->patch_count; i++)
        kw_copy(output + plan->patches[i].offset, plan->patches[i].bytes, plan->patches[i].size);
    const char *error = needs_new_segments(plan) ? add_segments(elf, plan, output) : NULL;
    return error ? error : check(output, kw_output_size(elf, plan));
}
