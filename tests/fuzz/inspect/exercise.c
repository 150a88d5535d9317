/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/fuzz/inspect/exercise.h"

#include "sdk/inspect/output.h"
#include "sdk/inspect/testing/reference.h"
#include "sdk/inspect/zydis.h"

#include <assert.h>
#include <stdlib.h>

static const struct kw_zydis zydis = KW_ZYDIS_LINKED;
static uint8_t scratch[1 << 20];

static void assert_clean(const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at++)
        assert(!reference_match(bytes, size, at));
}

/* Maps each code range as a monitor would, and searches all of it afresh. */
static void check_plan(const struct kw_elf *elf, const struct kw_plan *plan)
{
    size_t applied = 0;

    assert(plan->trampoline_size <= plan->trampoline_bound);
    assert_clean(plan->trampolines, plan->trampoline_size);
    for (size_t i = 1; i < plan->patch_count; i++)
        assert(plan->patches[i - 1].address + plan->patches[i - 1].size <=
               plan->patches[i].address);

    for (const struct kw_code_range *range = elf->code; range < elf->code + elf->code_count;
         range++) {
        uint8_t *code = malloc(range->size);
        memcpy(code, elf->image + range->offset, range->size);
        for (size_t i = 0; i < plan->patch_count; i++) {
            const struct kw_patch *patch = &plan->patches[i];
            if (kw_elf_code_at(elf, patch->address) != range)
                continue;
            assert(patch->size <= KW_PATCH_MAX);
            memcpy(code + (patch->offset - range->offset), patch->bytes, patch->size);
            applied++;
        }
        for (size_t i = 0; i < plan->data_page_count; i++) {
            uint64_t start = plan->data_pages[i] - range->address;
            for (uint64_t at = start; at < range->size && at - start < KW_ELF_PAGE; at++)
                code[at] = 0;
        }
        assert_clean(code, range->size);
        free(code);
    }
    assert(applied == plan->patch_count);
}

static bool make_plan(struct kw_plan *plan, const struct kw_elf *elf,
                      const struct kw_plan_options *options, size_t scratch_size)
{
    uint64_t address = kw_output_trampoline_address(elf);

    /* At the array's end, so that an overrun is seen. */
    if (kw_plan_prepare(plan, elf, options, scratch + sizeof scratch - scratch_size, scratch_size))
        return false;
    const char *error = kw_plan_finish(plan, address, address - KW_ELF_PAGE);
    if (error || plan->refusal_count)
        return false;
    check_plan(elf, plan);
    return true;
}

void exercise(const uint8_t *image, size_t size)
{
    static const uint16_t syscalls[] = {9, 10, 14};
    struct kw_plan_options options = {.zydis = &zydis, .inspect = true};
    struct kw_plan plan;
    struct kw_elf elf;

    if (kw_elf_open(&elf, image, size))
        return;
    kw_plan_survey(&plan, &elf, &options, scratch, sizeof scratch);
    if (make_plan(&plan, &elf, &options, sizeof scratch)) {
        uint8_t *output = malloc(kw_output_size(&elf, &plan));
        kw_output_write(&elf, &plan, output);
        free(output);
    }
    options.guards = true;
    options.syscalls = syscalls;
    options.syscall_count = sizeof syscalls / sizeof *syscalls;
    make_plan(&plan, &elf, &options, size % 4 ? sizeof scratch : size % 3001);
}
