/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/string.h"

/*
 * "rep" takes tens of cycles to start, more than a loop needs for this many bytes. By words it is
 * fast also on CPUs without ERMS.
 */
#define SHORT 64

typedef uint64_t __attribute__((may_alias, aligned(1))) word;

void *memcpy(void *to, const void *from, size_t size)
{
    char *out = to;
    const char *in = from;
#if defined(__x86_64__)
    if (size > SHORT) {
        size_t words = size / sizeof(word);
        __asm__ volatile("rep movsq" : "+D"(out), "+S"(in), "+c"(words) : : "memory");
        size %= sizeof(word);
    }
#endif
    for (; size >= sizeof(word); size -= sizeof(word), out += sizeof(word), in += sizeof(word))
        *(word *)out = *(const word *)in;
    while (size--)
        *out++ = *in++;
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size)
        return memcpy(to, from, size);
    while (size--)
        ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    char *out = to;
    uint64_t bytes = (uint8_t)byte * 0x0101010101010101UL;
#if defined(__x86_64__)
    if (size > SHORT) {
        size_t words = size / sizeof(word);
        __asm__ volatile("rep stosq" : "+D"(out), "+c"(words) : "a"(bytes) : "memory");
        size %= sizeof(word);
    }
#endif
    for (; size >= sizeof(word); size -= sizeof(word), out += sizeof(word))
        *(word *)out = bytes;
    while (size--)
        *out++ = (char)byte;
    return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
    const unsigned char *left = a;
    const unsigned char *right = b;
    size_t at = 0;
    while (size - at >= sizeof(word) && *(const word *)(left + at) == *(const word *)(right + at))
        at += sizeof(word);
    for (; at < size; at++) {
        if (left[at] != right[at])
            return left[at] - right[at];
    }
    return 0;
}

size_t strlen(const char *text)
{
    return kw_length_within(text, SIZE_MAX);
}

size_t kw_length_within(const char *text, size_t limit)
{
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

const char *kw_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++) {
        if (*text != *prefix)
            return NULL;
    }
    return text;
}

bool kw_same(const char *a, const char *b)
{
    const char *rest = kw_after(a, b);
    return rest && !*rest;
}

const char *kw_basename(const char *path)
{
    const char *name = path;
    for (; *path; path++) {
        if (*path == '/')
            name = path + 1;
    }
    return name;
}

void kw_copy_text(char *to, size_t size, const char *from)
{
    size_t length = kw_length_within(from, size - 1);
    memcpy(to, from, length);
    to[length] = '\0';
}
