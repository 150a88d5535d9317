/* SPDX-License-Identifier: Apache-2.0 */
/* A protected library's str functions, in the C locale. */
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/strict/exports.h"

static int letter_at(const char *text, bool fold)
{
    int letter = (unsigned char)*text;
    return fold && letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static int compare(const char *a, const char *b, size_t limit, bool fold)
{
    for (; limit; a++, b++, limit--) {
        int difference = letter_at(a, fold) - letter_at(b, fold);
        if (difference || !*a)
            return difference;
    }
    return 0;
}

static int own_strcmp(const char *a, const char *b)
{
    return compare(a, b, SIZE_MAX, false);
}

static int own_strncmp(const char *a, const char *b, size_t limit)
{
    return compare(a, b, limit, false);
}

static int own_strcasecmp(const char *a, const char *b)
{
    return compare(a, b, SIZE_MAX, true);
}

static int own_strncasecmp(const char *a, const char *b, size_t limit)
{
    return compare(a, b, limit, true);
}

static char *own_strchr(const char *text, int letter)
{
    for (; *text != (char)letter; text++) {
        if (!*text)
            return NULL;
    }
    return (char *)text;
}

static char *own_strrchr(const char *text, int letter)
{
    for (size_t at = strlen(text) + 1; at > 0; at--) {
        if (text[at - 1] == (char)letter)
            return (char *)text + at - 1;
    }
    return NULL;
}

static char *own_strstr(const char *text, const char *part)
{
    for (; !kw_after(text, part); text++) {
        if (!*text)
            return NULL;
    }
    return (char *)text;
}

static size_t span(const char *text, const char *letters, bool among)
{
    size_t length = 0;
    while (text[length] && (own_strchr(letters, text[length]) != NULL) == among)
        length++;
    return length;
}

static size_t own_strspn(const char *text, const char *letters)
{
    return span(text, letters, true);
}

static size_t own_strcspn(const char *text, const char *letters)
{
    return span(text, letters, false);
}

static char *own_strpbrk(const char *text, const char *letters)
{
    text += span(text, letters, false);
    return *text ? (char *)text : NULL;
}

static char *own_stpcpy(char *to, const char *from)
{
    size_t length = strlen(from);
    return (char *)memcpy(to, from, length + 1) + length;
}

static char *own_strcpy(char *to, const char *from)
{
    own_stpcpy(to, from);
    return to;
}

static char *own_strcat(char *to, const char *from)
{
    own_stpcpy(to + strlen(to), from);
    return to;
}

static char *own_strncpy(char *to, const char *from, size_t size)
{
    size_t length = kw_length_within(from, size);
    memset(to + length, 0, size - length);
    return memcpy(to, from, length);
}

const struct kw_export kw_string_exports[] = {
    KW_EXPORT("strlen", strlen),
    KW_EXPORT("strnlen", kw_length_within),
    KW_OWN(strcmp),
    KW_OWN(strncmp),
    KW_OWN(strcasecmp),
    KW_OWN(strncasecmp),
    KW_OWN(strchr),
    KW_OWN(strrchr),
    KW_OWN(strstr),
    KW_OWN(strspn),
    KW_OWN(strcspn),
    KW_OWN(strpbrk),
    KW_OWN(stpcpy),
    KW_OWN(strcpy),
    KW_OWN(strcat),
    KW_OWN(strncpy),
    {NULL, NULL},
};
