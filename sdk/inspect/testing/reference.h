/* SPDX-License-Identifier: Apache-2.0 */
/* The plain search that the scanner is checked and timed against. It shares no code with it. */
#ifndef KEYWALL_INSPECT_TESTING_REFERENCE_H
#define KEYWALL_INSPECT_TESTING_REFERENCE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The name of the sequence whose 0F byte is bytes[at], or NULL. */
static inline const char *reference_match(const uint8_t *bytes, size_t size, size_t at)
{
    static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2@ABCDEFGHIJKLMNO";

    if (bytes[at] != 0x0f || at + 2 >= size)
        return NULL;
    uint8_t second = bytes[at + 1], third = bytes[at + 2];
    if (second == 0x01 && third == 0xef)
        return "wrpkru";
    if (second != 0xae)
        return NULL;
    if ((third >= 0x28 && third <= 0x2f) || (third >= 0x68 && third <= 0x6f) ||
        (third >= 0xa8 && third <= 0xaf))
        return "xrstor";
    if (third < 0xd0 || third > 0xd7)
        return NULL;
    for (size_t start = at; start-- > 0 && at + 3 - start <= 15;) {
        if (bytes[start] == 0xf3)
            return "wrfsbase";
        if (!memchr(prefixes, bytes[start], sizeof prefixes - 1))
            break;
    }
    return NULL;
}

#endif
