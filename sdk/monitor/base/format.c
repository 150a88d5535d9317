/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/format.h"

#include "sdk/monitor/base/string.h"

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

/* The length of the UTF-8 character there; 0 for a stray byte, a control or a mark of direction. */
static size_t printable_length(const unsigned char *bytes)
{
    static const uint32_t lowest[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (*bytes < 0xc0 || *bytes > 0xf4)
        return *bytes >= 0x20 && *bytes < 0x7f;
    size_t length = 2 + (*bytes >= 0xe0) + (*bytes >= 0xf0);
    uint32_t code = *bytes & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool steers = code - 0x200e < 2 || code - 0x2028 < 7 || code - 0x2066 < 4;
    return code < lowest[length] || code > 0x10ffff || code - 0xd800 < 0x800 || steers ? 0 : length;
}

static void put_text(struct writer *writer, const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t i = 0, left = 0; bytes[i]; i++) {
        left = left ? left : printable_length(bytes + i);
        if (left) {
            put(writer, text[i]);
            left--;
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
    case EEXIST:
        return "something else is there";
    case EAGAIN:
        return "over the limit on locked memory";
    case EINVAL:
        return "invalid argument";
    case ENOSYS:
        return "the kernel lacks the system call, or a filter hides it";
    default:
        return "unexpected error from the kernel";
    }
}
