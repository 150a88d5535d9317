/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/entry/static_tls.h"

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/entry/restart.h"

#define TUNABLE "glibc.rtld.optional_static_tls="
/* The tunable's default, which a program has left for what it loads later. */
#define SPARE 512

static KW_PLAIN size_t needed;

/* Decimal, octal after "0" or hexadecimal after "0x", as for ld.so. */
static size_t number_at(const char *text)
{
    const char *hexadecimal = *text == '0' && (text[1] | ' ') == 'x' ? text + 2 : NULL;
    size_t base = hexadecimal ? 16 : *text == '0' ? 8 : 10, number = 0;
    for (text = hexadecimal ? hexadecimal : text;; text++) {
        size_t digit = (size_t)(*text <= '9' ? *text - '0' : (*text | ' ') - 'a' + 10);
        if (digit >= base || (*text > '9' && digit < 10))
            return number;
        number = number * base + digit;
    }
}

/* ld.so takes the last setting. */
static size_t room_in(const char *tunables)
{
    size_t room = SPARE;
    for (; *tunables; tunables++) {
        const char *value = kw_after(tunables, TUNABLE);
        room = value ? number_at(value) : room;
    }
    return room;
}

static void start_again(const char *tunables, size_t room)
{
    char setting[sizeof(KW_ENV_TUNABLES "=:" TUNABLE) + strlen(tunables) + 20];
    size_t length = kw_format(setting, sizeof(setting), KW_ENV_TUNABLES "=");
    kw_copy_text(setting + length, sizeof(setting) - length, tunables);
    length += strlen(tunables);
    kw_format(setting + length, sizeof(setting) - length, "%s" TUNABLE "%lu", *tunables ? ":" : "",
              room);
    long result = kw_start_again(KW_ENV_TUNABLES "=", setting);
    kw_warn("can't start again to make room for its thread-local data: %s; set %s",
            kw_error_text(result), setting);
}

void kw_make_room_for_tls(size_t size)
{
    const char *tunables = kw_getenv(kw_environment, KW_ENV_TUNABLES);
    needed += size;
    /* With no setting, as when LD_AUDIT was set by hand, libc's own few bytes still fit. */
    if (size && needed > SPARE && needed + SPARE > room_in(tunables ? tunables : ""))
        start_again(tunables ? tunables : "", needed + KW_PAGE);
}
