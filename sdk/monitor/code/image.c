/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/code/image.h"

#include "sdk/monitor/base/string.h"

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

/* At most "size" bytes at the tag's address, as far as the file has them. */
static struct kw_range table(const struct kw_elf *elf, uintptr_t base, int64_t tag, uint64_t size)
{
    uint64_t address = tag_value(elf, tag);
    uint64_t available = 0;
    if (!address || !kw_elf_at(elf, address, &available))
        return (struct kw_range){0};
    return (struct kw_range){base + address, kw_min(size, available)};
}

/* Sets *chains to the words that follow the buckets, and returns the buckets, or NULL. */
static const uint32_t *hash_tables(struct kw_range bytes, struct kw_range *chains)
{
    const struct gnu_hash *hash = (const struct gnu_hash *)bytes.start;
    if (bytes.size < sizeof(*hash) || !hash->bucket_count)
        return NULL;
    size_t buckets = sizeof(*hash) + hash->bloom_words * sizeof(uint64_t);
    size_t end = buckets + hash->bucket_count * sizeof(uint32_t);
    if (end > bytes.size)
        return NULL;
    *chains = kw_between(bytes.start + end, kw_end(bytes));
    return (const uint32_t *)(bytes.start + buckets);
}

/* No tag gives the count. The GNU table's last chain ends at the last symbol. */
static size_t count_symbols(const struct kw_elf *elf)
{
    struct kw_range bytes = {0};
    struct kw_range chains;
    uint64_t address = tag_value(elf, DT_HASH);
    if (address) {
        const uint32_t *header = (const uint32_t *)kw_elf_at(elf, address, &bytes.size);
        return header && bytes.size >= 2 * sizeof(*header) ? header[1] : 0;
    }
    address = tag_value(elf, DT_GNU_HASH);
    bytes.start = address ? (uintptr_t)kw_elf_at(elf, address, &bytes.size) : 0;
    const uint32_t *buckets = bytes.start ? hash_tables(bytes, &chains) : NULL;
    if (!buckets)
        return 0;
    const struct gnu_hash *hash = (const struct gnu_hash *)bytes.start;
    size_t last = 0;
    for (size_t i = 0; i < hash->bucket_count; i++)
        last = kw_max(last, buckets[i]);
    if (last < hash->first_symbol)
        return hash->first_symbol;
    for (size_t at = last - hash->first_symbol; at < chains.size / sizeof(uint32_t); at++) {
        if (((const uint32_t *)chains.start)[at] & 1)
            return hash->first_symbol + at + 1;
    }
    return 0;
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
    return table(elf, base, tag, 1).start;
}

void kw_image_describe(struct kw_image *image, const struct kw_elf *elf, uintptr_t base)
{
    *image = (struct kw_image){
        .base = base,
        .span = kw_between(base + elf->start, base + elf->end),
        .symbols = table(elf, base, DT_SYMTAB, count_symbols(elf) * sizeof(Elf64_Sym)),
        .strings = table(elf, base, DT_STRTAB, tag_value(elf, DT_STRSZ)),
        .gnu_hash = table(elf, base, DT_GNU_HASH, UINT64_MAX),
        .relocations = table(elf, base, DT_RELA, tag_value(elf, DT_RELASZ)),
        .plt_relocations = table(elf, base, DT_JMPREL, tag_value(elf, DT_PLTRELSZ)),
        .init_array = table(elf, base, DT_INIT_ARRAY, tag_value(elf, DT_INIT_ARRAYSZ)),
        .fini_array = table(elf, base, DT_FINI_ARRAY, tag_value(elf, DT_FINI_ARRAYSZ)),
        .init = function(elf, base, DT_INIT),
        .fini = function(elf, base, DT_FINI),
        .soname = (uint32_t)tag_value(elf, DT_SONAME),
    };
    image->dynamic = segment(image, elf, PT_DYNAMIC);
    describe_data(image, elf);
}

static const char *string_in(struct kw_range strings, uint64_t offset)
{
    const char *text = (const char *)strings.start + offset;
    if (!offset || offset >= strings.size || ((const char *)kw_end(strings))[-1])
        return "";
    return text;
}

const char *kw_elf_soname(const struct kw_elf *elf)
{
    uint64_t available = 0;
    const uint8_t *strings = kw_elf_at(elf, tag_value(elf, DT_STRTAB), &available);
    size_t size = strings ? kw_min(available, tag_value(elf, DT_STRSZ)) : 0;
    return string_in((struct kw_range){(uintptr_t)strings, size}, tag_value(elf, DT_SONAME));
}

const char *kw_image_soname(const struct kw_image *image)
{
    return string_in(image->strings, image->soname);
}

const char *kw_symbol_name(const struct kw_image *image, const Elf64_Sym *symbol)
{
    return string_in(image->strings, symbol->st_name);
}

Elf64_Sym *kw_image_next(const struct kw_image *image, const char *name, Elf64_Sym *after)
{
    Elf64_Sym *symbols = (Elf64_Sym *)image->symbols.start;
    size_t at = 0;
    size_t end = image->symbols.size / sizeof(*symbols);
    struct kw_range chains;
    const uint32_t *buckets = hash_tables(image->gnu_hash, &chains);
    if (buckets) {
        const struct gnu_hash *table = (const struct gnu_hash *)image->gnu_hash.start;
        uint32_t hash = 5381;
        for (const char *letter = name; *letter; letter++)
            hash = hash * 33 + (uint8_t)*letter;
        at = buckets[hash % table->bucket_count];
        if (!at || at < table->first_symbol)
            return NULL;
        size_t last = at - table->first_symbol;
        while (last < chains.size / sizeof(uint32_t) &&
               !(((const uint32_t *)chains.start)[last] & 1))
            last++;
        end = kw_min(end, table->first_symbol + last + 1);
    }
    for (at = after ? (size_t)(after - symbols) + 1 : at; at < end; at++) {
        if (symbols[at].st_shndx != SHN_UNDEF && kw_same(kw_symbol_name(image, &symbols[at]), name))
            return &symbols[at];
    }
    return NULL;
}

uintptr_t kw_image_find(const struct kw_image *image, const char *name)
{
    const Elf64_Sym *symbol = kw_image_next(image, name, NULL);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
        ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
        return 0;
    return image->base + symbol->st_value;
}
