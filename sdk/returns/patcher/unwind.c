/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/returns/patcher/unwind.h"

/* DWARF's pointer encodings. */
enum { DATA4 = 0x03, DATA8 = 0x04, SIGNED = 0x08, PC_RELATIVE = 0x10, INDEX_RELATIVE = 0x30 };
enum { NEGATE_RA_STATE = 0x2d, ENTRY_SIZE = 8 };

/* Past the end, every read gives 0. */
struct cursor {
    struct kw_a64_bytes left;
    bool failed;
};

static const uint8_t *take(struct cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor->left.start;
    cursor->failed |= size > (size_t)(cursor->left.end - start);
    cursor->left.start = cursor->failed ? cursor->left.end : start + size;
    return cursor->failed ? NULL : start;
}

static uint8_t read_byte(struct cursor *cursor)
{
    const uint8_t *byte = take(cursor, 1);
    return byte ? *byte : 0;
}

static int64_t read_signed(struct cursor *cursor, unsigned size)
{
    const uint8_t *bytes = take(cursor, size);
    int32_t narrow = 0;
    int64_t wide = 0;
    if (bytes && size == sizeof(narrow))
        __builtin_memcpy(&narrow, bytes, sizeof(narrow));
    else if (bytes)
        __builtin_memcpy(&wide, bytes, sizeof(wide));
    return wide | narrow;
}

static uint64_t read_leb128(struct cursor *cursor)
{
    uint64_t value = 0;
    uint8_t byte = 0x80;
    for (unsigned shift = 0; byte & 0x80; shift += 7) {
        byte = read_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift % 64;
    }
    return value;
}

static struct cursor cursor_at(struct kw_a64_bytes segment, uintptr_t address)
{
    struct cursor cursor = {segment, false};
    take(&cursor, address - (uintptr_t)segment.start);
    return cursor;
}

/* The record's contents, after its length. */
static struct cursor record_at(struct kw_a64_bytes segment, uintptr_t address)
{
    struct cursor cursor = cursor_at(segment, address);
    const uint8_t *start = take(&cursor, (uint32_t)read_signed(&cursor, 4));
    return start ? (struct cursor){{start, cursor.left.start}, false} : cursor;
}

static unsigned size_of(uint8_t encoding)
{
    return (encoding & 7) == DATA4 ? 4 : 8;
}

static bool read_common_entry(struct kw_a64_tables *tables, uintptr_t address)
{
    struct cursor cursor = record_at(tables->segment, address);
    if (read_signed(&cursor, 4) != 0)
        return false;
    read_byte(&cursor); /* The version. */
    const uint8_t *letter = cursor.left.start;
    while (read_byte(&cursor)) {
    }
    /* Two alignments, the return address's column, and the size of what the letters announce. */
    for (int i = 0; i < 4; i++)
        read_leb128(&cursor);
    if (cursor.failed || *letter++ != 'z')
        return false;
    for (; *letter && *letter != 'R'; letter++) {
        if (*letter == 'P')
            take(&cursor, size_of(read_byte(&cursor)));
        else if (*letter == 'L')
            read_byte(&cursor);
    }
    uint8_t encoding = read_byte(&cursor);
    if (!*letter ||
        (encoding != (PC_RELATIVE | SIGNED | DATA4) && encoding != (PC_RELATIVE | SIGNED | DATA8)))
        return false;
    tables->common = (const uint8_t *)address;
    tables->address_size = size_of(encoding);
    return true;
}

bool kw_a64_open_tables(struct kw_a64_tables *tables, struct kw_a64_bytes segment,
                        const uint8_t *index)
{
    struct cursor cursor = cursor_at(segment, (uintptr_t)index);
    const uint8_t *form = take(&cursor, 4);
    if (!form || form[0] != 1 || form[2] != DATA4 || form[3] != (INDEX_RELATIVE | SIGNED | DATA4))
        return false;
    take(&cursor, size_of(form[1]));
    *tables = (struct kw_a64_tables){.segment = segment, .index = index};
    tables->count = (uint32_t)read_signed(&cursor, 4);
    tables->entries = take(&cursor, tables->count * ENTRY_SIZE);
    return !cursor.failed;
}

bool kw_a64_function_at(struct kw_a64_tables *tables, size_t number,
                        struct kw_a64_function *function)
{
    struct cursor entry = {{tables->entries + number * ENTRY_SIZE + 4, tables->segment.end}, false};
    uintptr_t record = (uintptr_t)tables->index + (uintptr_t)read_signed(&entry, 4);
    struct cursor cursor = record_at(tables->segment, record);
    uintptr_t common = record + 4 - (uint32_t)read_signed(&cursor, 4);
    if ((!tables->common || common != (uintptr_t)tables->common) &&
        !read_common_entry(tables, common))
        return false;
    function->start = record + 8 + (uintptr_t)read_signed(&cursor, tables->address_size);
    function->size = (size_t)read_signed(&cursor, tables->address_size);
    take(&cursor, read_leb128(&cursor));
    function->rules = cursor.left;
    return !cursor.failed;
}

bool kw_a64_declares_signing(const struct kw_a64_function *function)
{
    /* By opcode: a digit is so many bytes, "n" a LEB128 number, and "b" a block with its size. */
    static const char operands[][3] = {
        [0x01] = "8",  [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "nn", [0x06] = "n",
        [0x07] = "n",  [0x08] = "n",  [0x09] = "nn", [0x0c] = "nn", [0x0d] = "n",  [0x0e] = "n",
        [0x0f] = "b",  [0x10] = "nb", [0x11] = "nn", [0x12] = "nn", [0x13] = "n",  [0x14] = "nn",
        [0x15] = "nn", [0x16] = "nb", [0x2e] = "n",  [0x2f] = "nn", [0x3f] = "",
    };
    struct cursor cursor = {function->rules, false};
    while (cursor.left.start < cursor.left.end) {
        uint8_t opcode = read_byte(&cursor);
        if (opcode == NEGATE_RA_STATE)
            return true;
        const char *kind = opcode >> 6 == 2 ? "n" : opcode >> 6 ? "" : operands[opcode];
        for (int left = 2; left && *kind; left--, kind++) {
            if (*kind == 'n')
                read_leb128(&cursor);
            else
                take(&cursor, *kind == 'b' ? read_leb128(&cursor) : (uint64_t)(*kind - '0'));
        }
    }
    return false;
}
