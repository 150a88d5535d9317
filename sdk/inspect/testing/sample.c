/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/inspect/testing/sample.h"

#include <elf.h>
#include <string.h>

struct head {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    struct {
        uint8_t version, encodings[3];
        uint32_t frames, count;
        int32_t entries[2][2];
    } index;
    struct {
        uint32_t length, id;
        uint8_t fields[12];
    } common;
    struct {
        uint32_t length, back, start, size, augmentation;
    } description;
};

void sample_write(uint8_t *image, const uint8_t *code, size_t size, size_t padding)
{
    enum {
        INDEX = offsetof(struct head, index),
        COMMON = offsetof(struct head, common),
        DESCRIPTION = offsetof(struct head, description),
        UDATA4 = 0x03,
        DATA_RELATIVE_SDATA4 = 0x3b,
    };
    const struct head head = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, 1},
                   .e_type = ET_DYN,
                   .e_machine = EM_X86_64,
                   .e_phoff = sizeof(Elf64_Ehdr),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 3},
        .segments = {{PT_LOAD, PF_R, 0, 0, 0, sizeof head, sizeof head, 0},
                     {PT_LOAD, PF_R | PF_X, SAMPLE_CODE, SAMPLE_CODE, 0, size, size, 0},
                     {PT_GNU_EH_FRAME, PF_R, INDEX, INDEX, 0, 0, 0, 0}},
        .index = {1,
                  {UDATA4, UDATA4, DATA_RELATIVE_SDATA4},
                  COMMON,
                  2,
                  {{SAMPLE_CODE - INDEX, DESCRIPTION - INDEX},
                   {SAMPLE_CODE - INDEX + (int32_t)size, DESCRIPTION - INDEX}}},
        .common = {16, 0, {1, 'z', 'R', 0, 1, 0x78, 16, 1, UDATA4}},
        .description = {16, DESCRIPTION + 4 - COMMON, SAMPLE_CODE, (uint32_t)(size - padding), 0},
    };

    memset(image, 0, SAMPLE_CODE);
    memcpy(image, &head, sizeof head);
    memcpy(image + SAMPLE_CODE, code, size);
}
