/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/fuzz/monitor/check.h"
#include "tests/fuzz/monitor/image_model.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { SYMBOLS, STRINGS, STRINGS_SIZE, SONAME, HASH, TAGS };

#define AT(field) offsetof(struct library, field)
#define FUNCTION(name, section, value)                                                             \
    {                                                                                              \
        name, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, section, value, 0                            \
    }

/* It imports "in", and defines "one", and two versions of "two". */
static struct library {
    Elf64_Ehdr header;
    Elf64_Phdr load, dynamic;
    Elf64_Dyn tags[TAGS + 1];
    Elf64_Sym symbols[5];
    char strings[16];
    uint32_t bucket_count, first_hashed, bloom_words, bloom_shift, bucket, chain[3];
} library = {
    .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
               .e_type = ET_DYN,
               .e_machine = EM_X86_64,
               .e_phoff = AT(load),
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = 2},
    .load = {PT_LOAD, PF_R, .p_filesz = sizeof(library), .p_memsz = sizeof(library)},
    .dynamic = {PT_DYNAMIC, .p_vaddr = AT(tags), .p_memsz = sizeof(library.tags)},
    .tags = {{DT_SYMTAB, {AT(symbols)}},
             {DT_STRTAB, {AT(strings)}},
             {DT_STRSZ, {sizeof(library.strings)}},
             {DT_SONAME, {12}},
             {DT_GNU_HASH, {AT(bucket_count)}}},
    .symbols = {{0}, FUNCTION(1, 0, 0), FUNCTION(4, 1, 16), FUNCTION(8, 1, 32), FUNCTION(8, 1, 48)},
    .strings = "\0in\0one\0two\0lib",
    .bucket_count = 1,
    .first_hashed = 2,
    .bucket = 2,
    .chain = {0, 0, 1},
};

static struct kw_image image;

static void load(void)
{
    image_unload(&image);
    CHECK(image_load(&image, &library, sizeof(library)));
    image_walk(&image);
}

TEST(image_finds_definitions_and_each_version)
{
    load();
    CHECK(kw_image_find(&image, "one") == image.base + 16);
    CHECK(!kw_image_find(&image, "in") && !kw_image_find(&image, "on"));
    CHECK(kw_image_says(&image, image.soname, "lib"));
    struct kw_symbol symbol = {0};
    CHECK(kw_image_next(&image, "two", &symbol) && symbol.entry.st_value == 32);
    CHECK(kw_image_next(&image, "two", &symbol) && symbol.entry.st_value == 48);
    CHECK(!kw_image_next(&image, "two", &symbol));
}

TEST(image_tables_end_with_their_segment)
{
    library.tags[STRINGS_SIZE].d_un.d_val = UINT64_MAX;
    load();
    CHECK(kw_end(image.strings) == image.base + sizeof(library));
    library.bucket_count = UINT32_MAX;
    load();
    CHECK(!image.buckets.size && !image.symbols.size);
}

TEST(image_has_no_tables_in_a_segment_that_cannot_be_read)
{
    const uint32_t flags[] = {0, PF_X};
    for (size_t i = 0; i < KW_COUNT(flags); i++) {
        library.load.p_flags = flags[i];
        load();
        CHECK(!image.symbols.size && !image.strings.size && !kw_image_find(&image, "one"));
    }
}

TEST(image_lookups_stay_in_tables_that_change)
{
    char text[KW_PAGE];
    load();
    struct library *mapped = (struct library *)image.base;
    mapped->strings[15] = 'x';
    CHECK(!*kw_image_text(&image, 12, text) && !kw_image_says(&image, 12, "libx"));
    mapped->symbols[2].st_name = UINT32_MAX;
    CHECK(!kw_image_find(&image, "one") && kw_image_find(&image, "two"));
    mapped->chain[2] = 0;
    CHECK(!kw_image_find(&image, "two"));
    mapped->bucket = UINT32_MAX;
    CHECK(!kw_image_find(&image, "two"));
    for (unsigned seed = 0; seed < 1000; seed++) {
        load();
        image_scramble(&image, seed);
        image_walk(&image);
    }
}

TEST(image_of_libc_agrees_with_the_loader)
{
    Dl_info libc;
    void *handle = dlopen(KW_LIBC_SONAME, RTLD_NOW);
    CHECK(dladdr(dlsym(handle, "getppid"), &libc));
    int file = open(libc.dli_fname, O_RDONLY);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    CHECK(image_load(&image, mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0), size));
    image_walk(&image);
    CHECK(kw_image_says(&image, image.soname, KW_LIBC_SONAME));
    CHECK(image.relro.size && image.data.start == kw_end(image.relro) && !image.scattered_data);
    const char *names[] = {"getppid", "malloc", "qsort", "__errno_location"};
    for (size_t i = 0; i < KW_COUNT(names); i++)
        CHECK(kw_image_find(&image, names[i]) - image.base ==
              (uintptr_t)dlsym(handle, names[i]) - (uintptr_t)libc.dli_fbase);
}
