/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/fuzz/monitor/image_model.h"

#include "tests/fuzz/monitor/check.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SPAN (4UL << 20)
#define MAX_LOOKUPS 32
#define TABLES(image)                                                                              \
    {                                                                                              \
        (image)->symbols, (image)->strings, (image)->buckets, (image)->chains,                     \
            (image)->relocations, (image)->plt_relocations                                         \
    }

void __asan_poison_memory_region(const volatile void *start, size_t size);
void __asan_unpoison_memory_region(const volatile void *start, size_t size);

static bool lies_in(struct kw_range inner, struct kw_range outer)
{
    return !inner.size ||
           (kw_contains(outer, inner.start) && inner.size <= kw_end(outer) - inner.start);
}

/* Between segments nothing is mapped, and a segment without flags is mapped with no access. */
static bool is_readable(const struct kw_elf *elf, uintptr_t base, struct kw_range table)
{
    for (const Elf64_Phdr *load = elf->loads; load < elf->loads + elf->load_count; load++) {
        if (lies_in(table, (struct kw_range){base + load->p_vaddr, load->p_filesz}))
            return !table.size || (load->p_flags & (PF_R | PF_W));
    }
    return false;
}

static void check_description(const struct kw_image *image, const struct kw_elf *elf)
{
    const struct kw_range tables[] = TABLES(image);
    const struct kw_range ranges[] = {
        image->code,
        image->relro,
        image->data,
        image->dynamic,
        image->init_array,
        image->fini_array,
        {image->init, image->init != 0},
        {image->fini, image->fini != 0},
    };
    for (size_t i = 0; i < KW_COUNT(ranges); i++)
        CHECK(lies_in(ranges[i], image->span));
    for (size_t i = 0; i < KW_COUNT(tables); i++)
        CHECK(lies_in(tables[i], image->span) && is_readable(elf, image->base, tables[i]));
    CHECK((image->relro.start | image->relro.size | image->data.start | image->data.size) %
              KW_PAGE ==
          0);
    const char *soname = kw_elf_soname(elf);
    CHECK(!*soname || lies_in((struct kw_range){(uintptr_t)soname, strlen(soname) + 1},
                              (struct kw_range){(uintptr_t)elf->image, elf->size}));
}

bool image_load(struct kw_image *image, const void *file, size_t size)
{
    static char memory[MAX_SPAN] __attribute__((aligned(KW_PAGE)));
    struct kw_elf elf;
    if (kw_elf_open(&elf, file, size))
        return false;
    uintptr_t base = (uintptr_t)memory - elf.start;
    kw_image_describe(image, &elf, base);
    check_description(image, &elf);
    if (image->span.size > MAX_SPAN)
        return false;
    for (const Elf64_Phdr *load = elf.loads; load < elf.loads + elf.load_count; load++) {
        if (load->p_filesz)
            memcpy((void *)(base + load->p_vaddr), elf.image + load->p_offset, load->p_filesz);
    }
    __asan_poison_memory_region(memory, image->span.size);
    const struct kw_range tables[] = TABLES(image);
    for (size_t i = 0; i < KW_COUNT(tables); i++)
        __asan_unpoison_memory_region((void *)tables[i].start, tables[i].size);
    return true;
}

void image_unload(const struct kw_image *image)
{
    __asan_unpoison_memory_region((void *)image->span.start, image->span.size);
}

static void look_up(const struct kw_image *image, const char *name)
{
    char text[KW_PAGE];
    size_t last = 0;
    for (struct kw_symbol symbol = {0}; kw_image_next(image, name, &symbol);) {
        CHECK(symbol.number > last && symbol.number < image->symbols.size / sizeof(Elf64_Sym));
        CHECK(symbol.entry.st_shndx != SHN_UNDEF);
        CHECK(strcmp(kw_image_text(image, symbol.entry.st_name, text), name) == 0);
        last = symbol.number;
    }
    CHECK(last || !kw_image_find(image, name));
}

static void read_text(const struct kw_image *image, uint64_t offset, char text[KW_PAGE])
{
    CHECK(kw_image_text(image, offset, text) == text && memchr(text, '\0', KW_PAGE));
    CHECK(!*text || kw_image_says(image, offset, text));
    CHECK(!kw_image_says(image, offset, "absent") || strcmp(text, "absent") == 0);
}

static void walk_relocations(struct kw_range table)
{
    Elf64_Rela relocation;
    size_t count = 0;
    while (kw_relocation(table, count, &relocation))
        CHECK(memcmp(&relocation, (char *)table.start + count++ * sizeof(relocation),
                     sizeof(relocation)) == 0);
    CHECK(count == table.size / sizeof(relocation));
    CHECK(!kw_relocation(table, SIZE_MAX / sizeof(relocation) + 1, &relocation));
}

void image_walk(const struct kw_image *image)
{
    char text[KW_PAGE];
    const uint64_t offsets[] = {image->soname, image->strings.size - 1, image->strings.size};
    for (size_t i = 0; i < KW_COUNT(offsets); i++)
        read_text(image, offsets[i], text);
    look_up(image, "absent");
    size_t count = 1;
    kw_each_symbol (symbol, image) {
        CHECK(symbol.number == count++);
        read_text(image, symbol.entry.st_name, text);
        if (count <= MAX_LOOKUPS)
            look_up(image, text);
    }
    CHECK(count == kw_max(1, image->symbols.size / sizeof(Elf64_Sym)));
    walk_relocations(image->relocations);
    walk_relocations(image->plt_relocations);
}

void image_scramble(const struct kw_image *image, unsigned seed)
{
    const struct kw_range tables[] = TABLES(image);
    for (size_t i = 0; i < KW_COUNT(tables); i++) {
        uint8_t *bytes = (uint8_t *)tables[i].start;
        int how = tables[i].size ? rand_r(&seed) % 8 : 0;
        if (how == 1 || how == 2)
            memset(bytes, how == 1 ? 0 : 0xfe, tables[i].size);
        for (int change = 0; how > 3 && change < 8; change++) {
            size_t at = (size_t)rand_r(&seed) % tables[i].size;
            bytes[at] = (uint8_t)rand_r(&seed);
        }
    }
}
