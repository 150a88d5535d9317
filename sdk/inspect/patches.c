/* SPDX-License-Identifier: Apache-2.0 */
/* The ordered list of patches, and the view of the code that they give. */
#include "sdk/inspect/bytes.h"
#include "sdk/inspect/planner.h"

/* The index of the first patch that ends after `address`. */
static size_t first_after(const struct kw_planner *planner, uint64_t address)
{
    size_t low = 0, high = planner->patch_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (planner->patches[middle].address + planner->patches[middle].size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct kw_patch *kw_find_patch(const struct kw_planner *planner, uint64_t start, uint64_t end)
{
    size_t index = first_after(planner, start);
    return index < planner->patch_count && planner->patches[index].address < end
               ? &planner->patches[index]
               : NULL;
}

struct kw_patch *kw_add_patch(struct kw_planner *planner, uint64_t address, size_t size)
{
    const struct kw_code_range *range = kw_elf_code_at(planner->elf, address);
    size_t index = first_after(planner, address);
    struct kw_patch *patch = &planner->patches[index];

    kw_copy_overlapping(patch + 1, patch, (planner->patch_count++ - index) * sizeof *patch);
    patch->address = address;
    patch->offset = range->offset + (address - range->address);
    patch->size = size;
    kw_fill(patch->bytes, KW_INT3, sizeof patch->bytes);
    return patch;
}

void kw_remove_patch(struct kw_planner *planner, struct kw_patch *patch)
{
    size_t index = (size_t)(patch - planner->patches);
    kw_copy_overlapping(patch, patch + 1, (--planner->patch_count - index) * sizeof *patch);
}

static bool is_data_page(const struct kw_planner *planner, uint64_t page)
{
    size_t low = 0, high = planner->data_page_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (planner->data_pages[middle] == page)
            return true;
        if (planner->data_pages[middle] < page)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

/* What the CPU could fetch at `address`; where it could fetch nothing, a byte of no sequence. */
static uint8_t executable_byte(const struct kw_planner *planner, uint64_t address)
{
    const struct kw_code_range *range = kw_elf_code_at(planner->elf, address);

    if (!range || is_data_page(planner, kw_elf_page_down(address)))
        return 0;
    const struct kw_patch *patch = kw_find_patch(planner, address, address + 1);
    return patch ? patch->bytes[address - patch->address]
                 : planner->elf->image[range->offset + (address - range->address)];
}

bool kw_sequence_remains(const struct kw_planner *planner, uint64_t start, size_t size)
{
    enum { MARGIN = KW_SEQUENCE_MAX - 1 };
    uint8_t view[MARGIN + KW_PATCH_MAX + MARGIN];
    size_t view_size = MARGIN + size + MARGIN;
    struct kw_hit hit;

    for (size_t i = 0; i < view_size; i++)
        view[i] = executable_byte(planner, start - MARGIN + i);
    for (size_t at = MARGIN - KW_SEQUENCE_CORE + 1;
         kw_scan(KW_SCANNER_PORTABLE, view, view_size, at, &hit); at = hit.offset + 1)
        if (hit.offset - hit.prefixes < MARGIN + size)
            return true;
    return false;
}
