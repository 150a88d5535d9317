/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A lent stream stays the program's, with its one buffer and position, and the program's libc does
 * the work. A function that isn't here would write the FILE itself, which is a violation.
 */
#include "sdk/runtime/program.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
#undef fread_unlocked
#undef fwrite_unlocked
#define ALSO(other, name) __asm__(".globl " #other "\n.set " #other ", " #name)

static long ask(enum kw_stream_work work, FILE *stream, long a, long b)
{
    return kw_program.serve(KW_SERVICE_STREAM, work, (long)stream, a, b);
}

static size_t transfer(enum kw_stream_work work, const void *items, size_t size, size_t count,
                       FILE *stream)
{
    size_t bytes;
    if (__builtin_mul_overflow(size, count, &bytes) || !size || !count)
        return 0;
    return (size_t)ask(work, stream, (long)items, (long)bytes) / size;
}

size_t fread(void *items, size_t size, size_t count, FILE *stream)
{
    return kw_is_programs(stream) ? transfer(KW_STREAM_READ, items, size, count, stream)
                                  : KW_LIBCS(fread)(items, size, count, stream);
}
ALSO(fread_unlocked, fread);

size_t __fread_chk(void *items, size_t room, size_t size, size_t count, FILE *stream)
{
    if (size && count > room / size)
        abort();
    return fread(items, size, count, stream);
}

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream)
{
    return kw_is_programs(stream) ? transfer(KW_STREAM_WRITE, items, size, count, stream)
                                  : KW_LIBCS(fwrite)(items, size, count, stream);
}
ALSO(fwrite_unlocked, fwrite);

int fgetc(FILE *stream)
{
    unsigned char byte = 0;
    if (!kw_is_programs(stream))
        return KW_LIBCS(fgetc)(stream);
    return fread(&byte, 1, 1, stream) ? byte : EOF;
}
ALSO(getc, fgetc);

char *fgets(char *line, int size, FILE *stream)
{
    if (!kw_is_programs(stream))
        return KW_LIBCS(fgets)(line, size, stream);
    int length = 0;
    for (int byte = 0; length < size - 1 && byte != '\n' && (byte = fgetc(stream)) != EOF;)
        line[length++] = (char)byte;
    if (!length && size != 1)
        return NULL;
    line[length] = '\0';
    return line;
}

int fputc(int byte, FILE *stream)
{
    unsigned char value = (unsigned char)byte;
    return fwrite(&value, 1, 1, stream) ? value : EOF;
}
ALSO(putc, fputc);

int fputs(const char *text, FILE *stream)
{
    return !*text || fwrite(text, strlen(text), 1, stream) ? 1 : EOF;
}

int puts(const char *text)
{
    return fputs(text, stdout) == EOF ? EOF : fputc('\n', stdout);
}

int put_character(int byte)
{
    return fputc(byte, stdout);
}
ALSO(putchar, put_character);

int __vasprintf_chk(char **text, int strictness, const char *format, va_list arguments);

int __vfprintf_chk(FILE *stream, int strictness, const char *format, va_list arguments)
{
    char *text;
    if (!kw_is_programs(stream))
        return KW_LIBCS(__vfprintf_chk)(stream, strictness, format, arguments);
    int length = __vasprintf_chk(&text, strictness, format, arguments);
    if (length < 0)
        return length;
    bool is_written = fwrite(text, 1, (size_t)length, stream) == (size_t)length;
    free(text);
    return is_written ? length : -1;
}

int vfprintf(FILE *stream, const char *format, va_list arguments)
{
    return __vfprintf_chk(stream, 0, format, arguments);
}

int __vprintf_chk(int strictness, const char *format, va_list arguments)
{
    return __vfprintf_chk(stdout, strictness, format, arguments);
}

#define PRINTER(name, stream, strictness, ...)                                                     \
    int name(__VA_ARGS__, ...)                                                                     \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        int length = __vfprintf_chk(stream, strictness, format, arguments);                        \
        va_end(arguments);                                                                         \
        return length;                                                                             \
    }
PRINTER(fprintf, stream, 0, FILE *stream, const char *format)
PRINTER(printf, stdout, 0, const char *format)
PRINTER(__fprintf_chk, stream, strictness, FILE *stream, int strictness, const char *format)
PRINTER(__printf_chk, stdout, strictness, int strictness, const char *format)

void perror(const char *text)
{
    bool has_text = text && *text;
    (void)fprintf(stderr, "%s%s%s\n", has_text ? text : "", has_text ? ": " : "", strerror(errno));
}

_Noreturn void __assert_fail(const char *claim, const char *file, unsigned line,
                             const char *function)
{
    (void)fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, claim);
    abort();
}

int ungetc(int byte, FILE *stream)
{
    return kw_is_programs(stream) ? (int)ask(KW_STREAM_UNGET, stream, byte, 0)
                                  : KW_LIBCS(ungetc)(byte, stream);
}

int fseek(FILE *stream, long offset, int whence)
{
    return kw_is_programs(stream) ? (int)ask(KW_STREAM_SEEK, stream, offset, whence)
                                  : KW_LIBCS(fseek)(stream, offset, whence);
}
ALSO(fseeko, fseek);
ALSO(fseeko64, fseek);

#define PLAIN(type, name, work)                                                                    \
    type name(FILE *stream)                                                                        \
    {                                                                                              \
        return kw_is_programs(stream) ? (type)ask(work, stream, 0, 0) : KW_LIBCS(name)(stream);    \
    }
PLAIN(long, ftell, KW_STREAM_TELL)
PLAIN(int, fflush, KW_STREAM_FLUSH)
PLAIN(int, fclose, KW_STREAM_CLOSE)
PLAIN(int, feof, KW_STREAM_AT_END)
PLAIN(int, ferror, KW_STREAM_HAS_ERROR)
PLAIN(int, fileno, KW_STREAM_DESCRIPTOR)
ALSO(ftello, ftell);
ALSO(ftello64, ftell);

void clearerr(FILE *stream)
{
    if (kw_is_programs(stream))
        ask(KW_STREAM_CLEAR, stream, 0, 0);
    else
        KW_LIBCS(clearerr)(stream);
}

void rewind(FILE *stream)
{
    (void)fseek(stream, 0, SEEK_SET);
    clearerr(stream);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
