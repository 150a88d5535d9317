/* SPDX-License-Identifier: Apache-2.0 */
/* A protected library's classes of characters, numbers and dates, in the C locale. */
#include "sdk/monitor/inside/strict/api.h"
#include "sdk/monitor/inside/strict/exports.h"

#include <ctype.h>
#include <time.h>

/* glibc's macros index these tables by any value from -128 to 255. */
#define FOUR(f, c) f(c), f((c) + 1), f((c) + 2), f((c) + 3)
#define SIXTEEN(f, c) FOUR(f, c), FOUR(f, (c) + 4), FOUR(f, (c) + 8), FOUR(f, (c) + 12)
#define SIXTY_FOUR(f, c)                                                                           \
    SIXTEEN(f, c), SIXTEEN(f, (c) + 16), SIXTEEN(f, (c) + 32), SIXTEEN(f, (c) + 48)
#define TABLE(function, type, f)                                                                   \
    static const type *const *function(void)                                                       \
    {                                                                                              \
        static const type table[] = {SIXTY_FOUR(f, -128), SIXTY_FOUR(f, -64), SIXTY_FOUR(f, 0),    \
                                     SIXTY_FOUR(f, 64),   SIXTY_FOUR(f, 128), SIXTY_FOUR(f, 192)}; \
        static const type *const zero = table + 128;                                               \
        return &zero;                                                                              \
    }

#define WITHIN(c, first, last) ((unsigned)((c) - (first)) <= (last) - (first))
#define IS_SPACE(c) (WITHIN(c, '\t', '\r') | ((c) == ' '))
#define IS_ALNUM(c) (WITHIN((c) | 0x20, 'a', 'z') | WITHIN(c, '0', '9'))
#define CLASSES(c)                                                                                 \
    (WITHIN(c, 'A', 'Z') * (_ISupper | _ISalpha) | WITHIN(c, 'a', 'z') * (_ISlower | _ISalpha) |   \
     WITHIN(c, '0', '9') * (_ISdigit | _ISxdigit) | WITHIN((c) | 0x20, 'a', 'f') * _ISxdigit |     \
     IS_ALNUM(c) * _ISalnum | (WITHIN(c, '!', '~') - IS_ALNUM(c)) * _ISpunct |                     \
     WITHIN(c, '!', '~') * _ISgraph | WITHIN(c, ' ', '~') * _ISprint | IS_SPACE(c) * _ISspace |    \
     (((c) == ' ') | ((c) == '\t')) * _ISblank | (WITHIN(c, 0, 31) | ((c) == 127)) * _IScntrl)
#define AS_BYTE(c) ((c) + WITHIN(c, -128, -2) * 256)
#define LOWER(c) (AS_BYTE(c) + WITHIN(c, 'A', 'Z') * 0x20)
#define UPPER(c) (AS_BYTE(c) - WITHIN(c, 'a', 'z') * 0x20)

TABLE(class_table, uint16_t, CLASSES)
TABLE(lower_table, int32_t, LOWER)
TABLE(upper_table, int32_t, UPPER)

#define MAX_BASE 36

static unsigned digit(char letter)
{
    if (WITHIN(letter, '0', '9'))
        return (unsigned)(letter - '0');
    return WITHIN(letter | 0x20, 'a', 'z') ? (unsigned)((letter | 0x20) - 'a' + 10) : MAX_BASE;
}

/* Skips "0x", or "0b", if a digit follows and the base allows it. */
static bool take_prefix(const char **at, unsigned *base, char letter, unsigned its_base)
{
    const char *text = *at;
    if ((*base && *base != its_base) || text[0] != '0' || (text[1] | 0x20) != letter ||
        digit(text[2]) >= its_base)
        return false;
    *at += 2;
    *base = its_base;
    return true;
}

enum { SIGNED = 1, C23 = 2 };

static uint64_t read_number(const char *text, const char **end, unsigned base, int flags)
{
    const char *at = text;
    if (base == 1 || base > MAX_BASE) {
        kw_own_slot()->error = EINVAL;
        return 0;
    }
    while (IS_SPACE(*at))
        at++;
    bool negative = *at == '-';
    at += negative || *at == '+';
    if (!take_prefix(&at, &base, 'x', 16) && (flags & C23))
        take_prefix(&at, &base, 'b', 2);
    if (!base)
        base = *at == '0' ? 8 : 10;

    const char *first = at;
    uint64_t value = 0;
    bool overflow = false;
    for (; digit(*at) < base; at++) {
        overflow |= __builtin_mul_overflow(value, base, &value);
        overflow |= __builtin_add_overflow(value, digit(*at), &value);
    }
    if (end)
        *end = at == first ? text : at;
    uint64_t limit = flags & SIGNED ? (uint64_t)INT64_MAX + negative : UINT64_MAX;
    if (!overflow && value <= limit)
        return negative ? -value : value;
    kw_own_slot()->error = ERANGE;
    return limit;
}

#define READER(name, flags)                                                                        \
    static uint64_t name(const char *text, const char **end, unsigned base)                        \
    {                                                                                              \
        return read_number(text, end, base, flags);                                                \
    }
READER(own_strtol, SIGNED)
READER(own_strtoul, 0)
READER(c23_strtol, SIGNED | C23)
READER(c23_strtoul, C23)

#define DAY 86400L
#define DAYS_IN_400_YEARS 146097L
#define DAYS_FROM_1600_TO_1970 135140L

static long floor_divide(long a, long b)
{
    return a / b - (a % b < 0);
}

static bool is_leap(long year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int month_length(int month, long year)
{
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month] + (month == 1 && is_leap(year));
}

static struct tm *own_gmtime_r(const time_t *time, struct tm *date)
{
    int second = (int)((*time % DAY + DAY) % DAY);
    long days = floor_divide(*time, DAY) + DAYS_FROM_1600_TO_1970;
    long year = 1600 + 400 * floor_divide(days, DAYS_IN_400_YEARS);
    int day = (int)(days - (year - 1600) / 400 * DAYS_IN_400_YEARS);
    *date = (struct tm){
        .tm_sec = second % 60,
        .tm_min = second / 60 % 60,
        .tm_hour = second / 3600,
        .tm_wday = (day + 6) % 7, /* Every 400 years start on a Saturday. */
        .tm_zone = "GMT",
    };
    for (; day >= 365 + is_leap(year); year++)
        day -= 365 + is_leap(year);
    date->tm_yday = day;
    for (; day >= month_length(date->tm_mon, year); date->tm_mon++)
        day -= month_length(date->tm_mon, year);
    date->tm_mday = day + 1;
    if (!__builtin_sub_overflow(year, 1900, &date->tm_year))
        return date;
    kw_own_slot()->error = EOVERFLOW;
    return NULL;
}

const struct kw_export kw_conversion_exports[] = {
    KW_EXPORT("__ctype_b_loc", class_table),
    KW_EXPORT("__ctype_tolower_loc", lower_table),
    KW_EXPORT("__ctype_toupper_loc", upper_table),
    KW_OWN(strtol),
    KW_OWN(strtoul),
    KW_EXPORT("strtoll", own_strtol),
    KW_EXPORT("strtoull", own_strtoul),
    KW_EXPORT("__isoc23_strtol", c23_strtol),
    KW_EXPORT("__isoc23_strtoul", c23_strtoul),
    KW_EXPORT("__isoc23_strtoll", c23_strtol),
    KW_EXPORT("__isoc23_strtoull", c23_strtoul),
    KW_OWN(gmtime_r),
    {NULL, NULL},
};
