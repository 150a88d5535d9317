/* SPDX-License-Identifier: Apache-2.0 */
/* Reads .eh_frame_hdr, .eh_frame and .gcc_except_table, as the Linux Standard Base has them. */
#include "sdk/inspect/bytes.h"
#include "sdk/inspect/function.h"

/* Pointer encodings: a format in the low half, and what it is relative to in the high half. */
enum {
    FORMAT_MASK = 0x0f,
    ABSOLUTE = 0x00,
    ULEB128 = 0x01,
    UDATA2 = 0x02,
    UDATA4 = 0x03,
    UDATA8 = 0x04,
    SDATA4 = 0x0b,
    SDATA8 = 0x0c,
    BASE_MASK = 0x70,
    PC_RELATIVE = 0x10,
    DATA_RELATIVE = 0x30,
    OMITTED = 0xff,
};

enum { INDEX_ENTRY_SIZE = 8, MAX_AUGMENTATION = 8 };

/* After the first read past the end, `failed` is set and every read gives 0. */
struct cursor {
    const uint8_t *bytes;
    uint64_t address, left;
    bool failed;
};

static struct cursor cursor_at(const struct kw_elf *elf, uint64_t address)
{
    struct cursor cursor = {.address = address};
    cursor.bytes = kw_elf_at(elf, address, &cursor.left);
    cursor.failed = !cursor.bytes;
    return cursor;
}

static uint64_t read_fixed(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;

    if (cursor->failed || cursor->left < size) {
        cursor->failed = true;
        return 0;
    }
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)cursor->bytes[i] << 8 * i;
    cursor->bytes += size;
    cursor->address += size;
    cursor->left -= size;
    return value;
}

static uint64_t read_leb128(struct cursor *cursor)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = read_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return value;
    }
    cursor->failed = true;
    return 0;
}

static uint64_t read_pointer(struct cursor *cursor, unsigned encoding)
{
    uint64_t place = cursor->address, value = 0;

    switch (encoding & FORMAT_MASK) {
    case ABSOLUTE:
    case UDATA8:
    case SDATA8:
        value = read_fixed(cursor, 8);
        break;
    case ULEB128:
        value = read_leb128(cursor);
        break;
    case UDATA2:
        value = read_fixed(cursor, 2);
        break;
    case UDATA4:
        value = read_fixed(cursor, 4);
        break;
    case SDATA4:
        value = (uint64_t)(int64_t)(int32_t)read_fixed(cursor, 4);
        break;
    default:
        cursor->failed = true;
    }
    if ((encoding & BASE_MASK) == PC_RELATIVE)
        return value ? place + value : 0;
    if (encoding & BASE_MASK)
        cursor->failed = true;
    return value;
}

/* What a common information entry says about the frame descriptions that refer to it. */
struct encodings {
    unsigned address, exceptions;
    bool augmented;
};

static bool read_common_entry(const struct kw_elf *elf, uint64_t address, struct encodings *result)
{
    struct cursor cursor = cursor_at(elf, address);
    char letters[MAX_AUGMENTATION];
    size_t count = 0;

    read_fixed(&cursor, 4); /* Length. */
    if (read_fixed(&cursor, 4) != 0)
        return false;
    uint64_t version = read_fixed(&cursor, 1);
    while ((letters[count] = (char)read_fixed(&cursor, 1)))
        if (++count == MAX_AUGMENTATION)
            return false;
    read_leb128(&cursor); /* Code and data alignment, then the return address's column. */
    read_leb128(&cursor);
    read_pointer(&cursor, ULEB128);

    *result = (struct encodings){ABSOLUTE, OMITTED, letters[0] == 'z'};
    if ((version != 1 && version != 3) || (count && !result->augmented))
        return false;
    if (result->augmented)
        read_leb128(&cursor);
    for (size_t i = 1; i < count; i++) {
        if (letters[i] == 'R')
            result->address = (unsigned)read_fixed(&cursor, 1);
        else if (letters[i] == 'L')
            result->exceptions = (unsigned)read_fixed(&cursor, 1);
        else if (letters[i] == 'P')
            read_pointer(&cursor, (unsigned)read_fixed(&cursor, 1));
        else
            return false; /* Even 'S': a signal frame's range starts a byte before its code. */
    }
    return !cursor.failed;
}

static bool read_description(const struct kw_elf *elf, uint64_t address,
                             struct kw_function *function)
{
    struct cursor cursor = cursor_at(elf, address);
    struct encodings encodings;

    read_fixed(&cursor, 4); /* Length. */
    uint64_t back = read_fixed(&cursor, 4);
    if (!back || !read_common_entry(elf, address + 4 - back, &encodings))
        return false;
    function->start = read_pointer(&cursor, encodings.address);
    function->end = function->start + read_pointer(&cursor, encodings.address & FORMAT_MASK);
    function->exceptions = 0;
    if (encodings.augmented && read_leb128(&cursor) && encodings.exceptions != OMITTED)
        function->exceptions = read_pointer(&cursor, encodings.exceptions);
    return !cursor.failed && function->start <= function->end;
}

/* Returns the address of the function's description, or 0. */
static uint64_t look_up(const struct kw_elf *elf, uint64_t address, struct kw_function *function)
{
    Elf64_Phdr segment;

    if (!kw_elf_find_segment(elf, PT_GNU_EH_FRAME, &segment))
        return 0;
    uint64_t base = segment.p_vaddr;
    struct cursor cursor = cursor_at(elf, base);
    uint64_t version = read_fixed(&cursor, 1);
    unsigned frame_encoding = (unsigned)read_fixed(&cursor, 1);
    unsigned count_encoding = (unsigned)read_fixed(&cursor, 1);
    unsigned table_encoding = (unsigned)read_fixed(&cursor, 1);
    read_pointer(&cursor, frame_encoding);
    uint64_t count = read_pointer(&cursor, count_encoding);
    if (cursor.failed || version != 1 || table_encoding != (DATA_RELATIVE | SDATA4) ||
        count > cursor.left / INDEX_ENTRY_SIZE)
        return 0;

    uint64_t low = 0, high = count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (base + kw_load_signed32(cursor.bytes + middle * INDEX_ENTRY_SIZE) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return 0;
    const uint8_t *entry = cursor.bytes + (low - 1) * INDEX_ENTRY_SIZE;
    uint64_t next = low < count ? base + kw_load_signed32(entry + INDEX_ENTRY_SIZE) : 0;
    *function = (struct kw_function){
        .start = base + kw_load_signed32(entry), .end = next ? next : UINT64_MAX, .next = next};
    return base + kw_load_signed32(entry + 4);
}

bool kw_unwind_neighbours(const struct kw_elf *elf, uint64_t address, struct kw_function *function)
{
    return look_up(elf, address, function) != 0;
}

bool kw_unwind_function(const struct kw_elf *elf, uint64_t address, struct kw_function *function)
{
    uint64_t description = look_up(elf, address, function);
    return description && read_description(elf, description, function) &&
           function->start <= address;
}

bool kw_unwind_search(const struct kw_elf *elf, const Elf64_Shdr *eh_frame, uint64_t address,
                      struct kw_function *function)
{
    struct kw_function each;
    uint64_t next = UINT64_MAX;
    bool found = false;

    for (uint64_t at = 0; at < eh_frame->sh_size;) {
        struct cursor cursor = cursor_at(elf, eh_frame->sh_addr + at);
        uint64_t length = read_fixed(&cursor, 4);
        if (!length)
            break;
        if (read_description(elf, eh_frame->sh_addr + at, &each)) {
            if (each.start > address) {
                next = kw_min(next, each.start);
            } else if (address < each.end) {
                *function = each;
                found = true;
            }
        }
        at += 4 + length;
    }
    if (found)
        function->next = next == UINT64_MAX ? 0 : next;
    return found;
}

bool kw_unwind_lands_in(const struct kw_elf *elf, const struct kw_function *function,
                        uint64_t start, uint64_t end)
{
    if (!function->exceptions)
        return false;
    struct cursor cursor = cursor_at(elf, function->exceptions);
    unsigned encoding = (unsigned)read_fixed(&cursor, 1);
    uint64_t base = encoding == OMITTED ? function->start : read_pointer(&cursor, encoding);
    if (read_fixed(&cursor, 1) != OMITTED)
        read_leb128(&cursor); /* Where the types are. */
    encoding = (unsigned)read_fixed(&cursor, 1);
    uint64_t size = read_leb128(&cursor);

    for (uint64_t table = cursor.address; !cursor.failed && cursor.address - table < size;) {
        read_pointer(&cursor, encoding); /* The calls that the entry covers. */
        read_pointer(&cursor, encoding);
        uint64_t pad = read_pointer(&cursor, encoding);
        read_leb128(&cursor); /* The action. */
        if (pad && kw_within(base + pad, start, end - start))
            return true;
    }
    return cursor.failed;
}
