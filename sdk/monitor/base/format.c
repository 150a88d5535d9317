/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/format.h"

#include "sdk/monitor/base/string.h"

#include <errno.h>

struct writer {
    char *at;
    char *last;
};

static void put(struct writer *writer, char byte)
{
    if (writer->at < writer->last)
        *writer->at++ = byte;
}

static void put_number(struct writer *writer, unsigned long value, unsigned base, unsigned width)
{
    char digits[20];
    unsigned count = 0;
    do {
        digits[count++] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value || count < width);
    while (count)
        put(writer, digits[--count]);
}

static void put_text(struct writer *writer, const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t i = 0; bytes[i]; i++) {
        /* UTF-8 spells the second block of control characters C2 80 to C2 9F. */
        bool high_control = i && bytes[i - 1] == 0xc2 && bytes[i] >= 0x80 && bytes[i] < 0xa0;
        if (bytes[i] >= 0x20 && bytes[i] != 0x7f && !high_control) {
            put(writer, text[i]);
            continue;
        }
        put(writer, '\\');
        put(writer, 'x');
        put_number(writer, bytes[i], 16, 2);
    }
}

size_t kw_vformat(char *out, size_t size, const char *format, va_list arguments)
{
    struct writer writer = {out, out + size - 1};
    while (*format) {
        const char *rest;
        if ((rest = kw_after(format, "%s")))
            put_text(&writer, va_arg(arguments, const char *));
        else if ((rest = kw_after(format, "%lu")))
            put_number(&writer, va_arg(arguments, unsigned long), 10, 0);
        else if ((rest = kw_after(format, "%lx")))
            put_number(&writer, va_arg(arguments, unsigned long), 16, 0);
        else if ((rest = kw_after(format, "%016lx")))
            put_number(&writer, va_arg(arguments, unsigned long), 16, 16);
        else
            put(&writer, *format);
        format = rest ? rest : format + 1;
    }
    *writer.at = '\0';
    return (size_t)(writer.at - out);
}

size_t kw_format(char *out, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = kw_vformat(out, size, format, arguments);
    va_end(arguments);
    return length;
}

const char *kw_error_text(long result)
{
    switch (-result) {
    case EPERM:
        return "operation not permitted";
    case ENOENT:
        return "no such file";
    case EACCES:
        return "permission denied";
    case ENOMEM:
        return "out of memory or address space";
    case EMFILE:
    case ENFILE:
        return "too many open files";
    case EFBIG:
        return "over the limit on file size";
    case EINVAL:
        return "invalid argument";
    case ENOSYS:
        return "the kernel lacks the system call, or a filter hides it";
    default:
        return "unexpected error from the kernel";
    }
}
