/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/image.h"

#include "sdk/monitor/base/string.h"

#define HIDDEN_VERSION 0x8000

struct gnu_hash {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t bloom_words;
    uint32_t bloom_shift;
};

static uint64_t tag_value(const struct kw_elf *elf, int64_t tag)
{
    uint64_t value = 0;
    return kw_elf_dynamic(elf, tag, &value) ? value : 0;
}

/* A segment with neither flag is mapped with no access, or for execution only. */
static bool is_readable(const struct kw_elf *elf, uint64_t address)
{
    for (const Elf64_Phdr *load = elf->loads; load < elf->loads + elf->load_count; load++) {
        if (address - load->p_vaddr < load->p_filesz)
            return load->p_flags & (PF_R | PF_W);
    }
    return false;
}

/* At most "size" bytes at the tag's address, as far as the file has them. */
static struct kw_range table(const struct kw_elf *elf, uintptr_t base, int64_t tag, uint64_t size)
{
    uint64_t address = tag_value(elf, tag);
    uint64_t available = 0;
    if (!address || !is_readable(elf, address) || !kw_elf_at(elf, address, &available))
        return (struct kw_range){0};
    return (struct kw_range){base + address, kw_min(size, available)};
}

static uint32_t word_at(struct kw_range words, size_t number)
{
    typedef uint32_t __attribute__((aligned(1))) word;
    return number < words.size / sizeof(word) ? ((const volatile word *)words.start)[number] : 0;
}

/* The file's bytes at a range of the image. */
static struct kw_range in_file(const struct kw_elf *elf, uintptr_t base, struct kw_range range)
{
    uint64_t available = 0;
    const uint8_t *bytes = range.size ? kw_elf_at(elf, range.start - base, &available) : NULL;
    return (struct kw_range){(uintptr_t)bytes, kw_min(range.size, available)};
}

static void describe_hash(struct kw_image *image, const struct kw_elf *elf)
{
    struct gnu_hash hash;
    struct kw_range all = table(elf, image->base, DT_GNU_HASH, UINT64_MAX);
    if (all.size < sizeof(hash))
        return;
    memcpy(&hash, (const void *)in_file(elf, image->base, all).start, sizeof(hash));
    KW_COPIED();
    size_t buckets = sizeof(hash) + hash.bloom_words * sizeof(uint64_t);
    size_t chains = buckets + hash.bucket_count * sizeof(uint32_t);
    if (!hash.bucket_count || chains > all.size)
        return;
    image->buckets = kw_between(all.start + buckets, all.start + chains);
    image->chains = kw_between(all.start + chains, kw_end(all));
    image->first_hashed = hash.first_symbol;
}

/* The number of the symbol that follows the chain of "symbol", or 0 if the chain has no end. */
static size_t chain_end(struct kw_range chains, size_t first_hashed, size_t symbol)
{
    for (size_t at = symbol - first_hashed; at < chains.size / sizeof(uint32_t); at++) {
        if (word_at(chains, at) & 1)
            return first_hashed + at + 1;
    }
    return 0;
}

/* No tag gives the count. The GNU table's last chain ends at the last symbol. */
static size_t count_symbols(const struct kw_image *image, const struct kw_elf *elf)
{
    if (tag_value(elf, DT_HASH))
        return word_at(in_file(elf, 0, table(elf, 0, DT_HASH, UINT64_MAX)), 1);
    struct kw_range buckets = in_file(elf, image->base, image->buckets);
    size_t last = 0;
    for (size_t i = 0; i < buckets.size / sizeof(uint32_t); i++)
        last = kw_max(last, word_at(buckets, i));
    if (!buckets.size || last < image->first_hashed)
        return image->first_hashed;
    return chain_end(in_file(elf, image->base, image->chains), image->first_hashed, last);
}

static struct kw_range segment(const struct kw_image *image, const struct kw_elf *elf,
                               uint32_t type)
{
    Elf64_Phdr found;
    if (!kw_elf_find_segment(elf, type, &found) || found.p_vaddr < elf->start ||
        found.p_vaddr > elf->end || found.p_memsz > elf->end - found.p_vaddr)
        return (struct kw_range){0};
    return (struct kw_range){image->base + found.p_vaddr, found.p_memsz};
}

static void describe_data(struct kw_image *image, const struct kw_elf *elf)
{
    struct kw_range relro = segment(image, elf, PT_GNU_RELRO);
    image->relro = kw_between(kw_page_down(relro.start), kw_page_down(kw_end(relro)));
    for (const Elf64_Phdr *load = elf->loads; load < elf->loads + elf->load_count; load++) {
        uintptr_t start = kw_page_down(image->base + load->p_vaddr);
        uintptr_t end = kw_page_up(image->base + load->p_vaddr + load->p_memsz);
        if (kw_contains(kw_between(start, end), image->symbols.start))
            image->symbols_flags = load->p_flags;
        if (load->p_flags & PF_X)
            image->code = (struct kw_range){image->base + load->p_vaddr, load->p_memsz};
        if (kw_contains(image->relro, start))
            start = kw_end(image->relro);
        if (!(load->p_flags & PF_W) || start >= end)
            continue;
        if (!image->data.size)
            image->data = kw_between(start, end);
        else if (start <= kw_end(image->data))
            image->data = kw_between(image->data.start, end);
        else
            image->scattered_data = true;
    }
}

static uintptr_t function(const struct kw_elf *elf, uintptr_t base, int64_t tag)
{
    uint64_t address = tag_value(elf, tag);
    uint64_t available = 0;
    return address && kw_elf_at(elf, address, &available) ? base + address : 0;
}

void kw_image_describe(struct kw_image *image, const struct kw_elf *elf, uintptr_t base)
{
    *image = (struct kw_image){
        .base = base,
        .span = kw_between(base + elf->start, base + elf->end),
        .strings = table(elf, base, DT_STRTAB, tag_value(elf, DT_STRSZ)),
        .versions = table(elf, base, DT_VERSYM, UINT64_MAX),
        .relocations = table(elf, base, DT_RELA, tag_value(elf, DT_RELASZ)),
        .plt_relocations = table(elf, base, DT_JMPREL, tag_value(elf, DT_PLTRELSZ)),
        .packed_relocations = table(elf, base, DT_RELR, tag_value(elf, DT_RELRSZ)),
        .init_array = table(elf, base, DT_INIT_ARRAY, tag_value(elf, DT_INIT_ARRAYSZ)),
        .fini_array = table(elf, base, DT_FINI_ARRAY, tag_value(elf, DT_FINI_ARRAYSZ)),
        .init = function(elf, base, DT_INIT),
        .fini = function(elf, base, DT_FINI),
        .soname = (uint32_t)tag_value(elf, DT_SONAME),
    };
    describe_hash(image, elf);
    image->symbols = table(elf, base, DT_SYMTAB, count_symbols(image, elf) * sizeof(Elf64_Sym));
    image->dynamic = segment(image, elf, PT_DYNAMIC);
    describe_data(image, elf);
}

const char *kw_elf_soname(const struct kw_elf *elf)
{
    struct kw_range strings = in_file(elf, 0, table(elf, 0, DT_STRTAB, tag_value(elf, DT_STRSZ)));
    uint64_t offset = tag_value(elf, DT_SONAME);
    if (!offset || offset >= strings.size || ((const char *)kw_end(strings))[-1])
        return "";
    return (const char *)strings.start + offset;
}

bool kw_image_says(const struct kw_image *image, uint64_t offset, const char *text)
{
    const volatile char *strings = (const volatile char *)image->strings.start;
    for (; offset && offset < image->strings.size && strings[offset] == *text; offset++) {
        if (!*text++)
            return true;
    }
    return false;
}

const char *kw_image_text(const struct kw_image *image, uint64_t offset, char out[KW_PAGE])
{
    const volatile char *strings = (const volatile char *)image->strings.start;
    size_t room = offset && offset < image->strings.size ? image->strings.size - offset : 0;
    for (size_t i = 0; i < kw_min(room, KW_PAGE); i++) {
        out[i] = strings[offset + i];
        if (!out[i])
            return out;
    }
    *out = '\0';
    return out;
}

static bool copy_item(struct kw_range items, size_t number, void *item, size_t size)
{
    if (number >= items.size / size)
        return false;
    memcpy(item, (const void *)(items.start + number * size), size);
    KW_COPIED();
    return true;
}

bool kw_relocation(struct kw_range table, size_t number, Elf64_Rela *relocation)
{
    return copy_item(table, number, relocation, sizeof(*relocation));
}

bool kw_image_step(const struct kw_image *image, struct kw_symbol *symbol)
{
    return copy_item(image->symbols, ++symbol->number, &symbol->entry, sizeof(symbol->entry));
}

bool kw_image_next(const struct kw_image *image, const char *name, struct kw_symbol *symbol)
{
    size_t bucket_count = image->buckets.size / sizeof(uint32_t);
    size_t end = SIZE_MAX;
    if (bucket_count) {
        uint32_t hash = 5381;
        for (const char *letter = name; *letter; letter++)
            hash = hash * 33 + (uint8_t)*letter;
        size_t first = word_at(image->buckets, hash % bucket_count);
        if (!first || first < image->first_hashed)
            return false;
        end = chain_end(image->chains, image->first_hashed, first);
        symbol->number = kw_max(symbol->number, first - 1);
    }
    while (symbol->number + 1 < end && kw_image_step(image, symbol)) {
        if (symbol->entry.st_shndx != SHN_UNDEF &&
            kw_image_says(image, symbol->entry.st_name, name))
            return true;
    }
    return false;
}

bool kw_is_old_version(const struct kw_image *image, const struct kw_symbol *symbol)
{
    const volatile Elf64_Versym *versions = (const Elf64_Versym *)image->versions.start;
    return symbol->number < image->versions.size / sizeof(*versions) &&
           (versions[symbol->number] & HIDDEN_VERSION);
}

uintptr_t kw_image_find(const struct kw_image *image, const char *name)
{
    struct kw_symbol symbol = {0};
    if (!kw_image_next(image, name, &symbol) || ELF64_ST_TYPE(symbol.entry.st_info) != STT_FUNC ||
        ELF64_ST_BIND(symbol.entry.st_info) == STB_LOCAL)
        return 0;
    return image->base + symbol.entry.st_value;
}
