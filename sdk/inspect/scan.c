/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/inspect/scan.h"

#include "sdk/inspect/bytes.h"
#include "sdk/inspect/escape.h"

enum { GROUP_7 = 0x01, GROUP_15 = 0xae, WRPKRU_MODRM = 0xef, REP = 0xf3 };

/*
 * LOCK and REPNE count too, though they make a WRFSBASE fault on the CPUs that we know of: the
 * manuals leave conflicting prefixes undefined.
 */
static bool is_prefix(uint8_t byte)
{
    switch (byte) {
    case 0x26: /* The segments. */
    case 0x2e:
    case 0x36:
    case 0x3e:
    case 0x64:
    case 0x65:
    case 0x66: /* Operand and address size. */
    case 0x67:
    case 0xf0: /* LOCK and REPNE. */
    case 0xf2:
        return true;
    default:
        return (byte & 0xf0) == 0x40; /* REX. */
    }
}

/* The distance back to an F3 that would prefix the opcode at `at`, or 0. */
static size_t distance_to_rep(const uint8_t *bytes, size_t at)
{
    for (size_t back = 1; back <= at && back <= KW_SEQUENCE_MAX - KW_SEQUENCE_CORE; back++) {
        if (bytes[at - back] == REP)
            return back;
        if (!is_prefix(bytes[at - back]))
            break;
    }
    return 0;
}

static bool match(const uint8_t *bytes, size_t at, struct kw_hit *hit)
{
    uint8_t modrm = bytes[at + 2];
    bool on_register = modrm >> 6 == 3;
    unsigned extension = modrm >> 3 & 7;
    struct kw_hit found = {.offset = at};

    if (bytes[at + 1] == GROUP_7) {
        if (modrm != WRPKRU_MODRM)
            return false;
        found.sequence = KW_WRPKRU;
    } else if (!on_register && extension == 5) {
        found.sequence = KW_XRSTOR;
    } else {
        if (on_register && extension == 2)
            found.prefixes = distance_to_rep(bytes, at);
        if (!found.prefixes)
            return false;
        found.sequence = KW_WRFSBASE;
    }
    *hit = found;
    return true;
}

bool kw_scan(enum kw_scanner scanner, const uint8_t *bytes, size_t size, size_t from,
             struct kw_hit *hit)
{
    for (size_t at = from;; at++) {
        at = kw_find_escape(scanner, bytes, size, at, GROUP_7, GROUP_15);
        if (size - at < KW_SEQUENCE_CORE)
            return false;
        if (match(bytes, at, hit))
            return true;
    }
}

bool kw_scan_seam(const uint8_t *before, size_t before_size, const uint8_t *after,
                  size_t after_size)
{
    uint8_t joined[2 * (KW_SEQUENCE_MAX - 1)];
    size_t left = kw_min(before_size, KW_SEQUENCE_MAX - 1);
    size_t right = kw_min(after_size, KW_SEQUENCE_MAX - 1);
    struct kw_hit hit;

    if (!left || !right)
        return false;
    kw_copy(joined, before + before_size - left, left);
    kw_copy(joined + left, after, right);
    for (size_t at = 0; kw_scan(KW_SCANNER_PORTABLE, joined, left + right, at, &hit);
         at = hit.offset + 1)
        if (hit.offset - hit.prefixes < left && hit.offset + KW_SEQUENCE_CORE > left)
            return true;
    return false;
}

const char *kw_sequence_name(enum kw_sequence sequence)
{
    switch (sequence) {
    case KW_WRPKRU:
        return "wrpkru";
    case KW_XRSTOR:
        return "xrstor";
    case KW_WRFSBASE:
        return "wrfsbase";
    }
    return "syscall";
}
