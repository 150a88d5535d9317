/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/returns/patcher/sites.h"

#define HINT 0xd503201fU
#define HINT_NUMBER 0x00000fe0U
#define SITE_HINTS 0x000003e0U
#define SVC 0xd4000001U
#define MOV_X8 0xd2800008U
#define MOV_VALUE 0x001fffe0U
/* movk x0, #0x120, lsl 16: the flags by which glibc's fork differs from its other clones. */
#define FORK_FLAGS 0xf2a02400U
#define LOAD_LITERAL 0x18000000U
#define LOAD_LITERAL_MASK 0x3b000000U

enum { CLONE = 220, EXECVE = 221, EXECVEAT = 281, LOOK_BACK = 8, NO_SITE = KW_SITE_KINDS };

struct body {
    uint32_t *start;
    uint32_t *end;
};

static unsigned kind_of_hint(uint32_t word)
{
    switch ((word & HINT_NUMBER) >> 5) {
    case 7:
        return KW_SITE_STRIP;
    case 8:
    case 10:
        return KW_SITE_SIGN_1716;
    case 12:
    case 14:
        return KW_SITE_CHECK_1716;
    case 25:
    case 27:
        return KW_SITE_SIGN;
    case 29:
    case 31:
        return KW_SITE_CHECK;
    default:
        return NO_SITE;
    }
}

static unsigned kind_of_system_call(struct body body, const uint32_t *call)
{
    uint32_t number = 0;
    bool forks = false;
    for (const uint32_t *at = call - body.start > LOOK_BACK ? call - LOOK_BACK : body.start;
         at < call; at++) {
        if ((*at & ~MOV_VALUE) == MOV_X8)
            number = (*at & MOV_VALUE) >> 5;
        forks |= *at == FORK_FLAGS;
    }
    bool wanted = number == EXECVE || number == EXECVEAT || (number == CLONE && forks);
    return wanted ? KW_SITE_PROCESS : NO_SITE;
}

/* Takes out the sites, from "first" on, that the function reads with LDR (literal). */
static void drop_literals(struct body body, struct kw_sites *sites, size_t first)
{
    /* In words, by the opcode's top two bits and its vector bit. */
    static const uint8_t sizes[4][2] = {{1, 1}, {2, 2}, {1, 4}, {0, 0}};
    for (const uint32_t *at = body.start; at < body.end; at++) {
        if ((*at & LOAD_LITERAL_MASK) != LOAD_LITERAL)
            continue;
        uintptr_t literal = (uintptr_t)at + (uintptr_t)((int64_t)((int32_t)(*at << 8) >> 13) * 4);
        size_t kept = first;
        for (size_t i = first; i < sites->count; i++) {
            if (((uintptr_t)sites->list[i].word - literal) / 4 >= sizes[*at >> 30][*at >> 26 & 1])
                sites->list[kept++] = sites->list[i];
        }
        sites->count = kept;
    }
}

/* Passes over eight words at a time, while none can be a site. */
static uint32_t *skip(uint32_t *at, const uint32_t *end)
{
    typedef uint32_t words __attribute__((vector_size(16), aligned(4), may_alias));
    typedef uint64_t halves __attribute__((vector_size(16)));
    for (; end - at >= 8; at += 8) {
        words first = ((const words *)at)[0];
        words second = ((const words *)at)[1];
        /* No hint past 31 is a site, and nor is the first, which pads code. */
        halves found = (halves)((((first & ~SITE_HINTS) == HINT) & (first != HINT)) |
                                (((second & ~SITE_HINTS) == HINT) & (second != HINT)) |
                                (first == SVC) | (second == SVC));
        if (found[0] | found[1])
            break;
    }
    return at;
}

static void search(const struct kw_a64_function *function, bool is_libc, struct kw_sites *sites)
{
    struct body body = {(uint32_t *)function->start,
                        (uint32_t *)function->start + function->size / 4};
    size_t first = sites->count;
    bool signs = false;
    bool asked = false;
    for (uint32_t *at = body.start, *doubtful = at; at < body.end; at++) {
        if (at == doubtful) {
            at = skip(at, body.end - 1);
            doubtful = at + 8;
        }
        if (__builtin_expect((*at & ~HINT_NUMBER) != HINT && *at != SVC, true))
            continue;
        unsigned kind = *at != SVC ? kind_of_hint(*at)
                        : is_libc  ? kind_of_system_call(body, at)
                                   : NO_SITE;
        if (kind == KW_SITE_SIGN || kind == KW_SITE_CHECK) {
            signs = asked ? signs : kw_a64_declares_signing(function);
            asked = true;
            kind = signs ? kind : NO_SITE;
        }
        if (kind != NO_SITE)
            sites->list[sites->count++] = (struct kw_site){at, kind};
    }
    if (sites->count > first)
        drop_literals(body, sites, first);
    while (first < sites->count && sites->list[first].kind != KW_SITE_SIGN)
        first++;
    sites->covered += first < sites->count;
}

/* The readable segment that holds all of a range, or NULL. */
static const Elf64_Phdr *segment_of(const struct kw_a64_file *file, uintptr_t start, size_t size)
{
    for (const Elf64_Phdr *header = file->headers; header < file->headers + file->header_count;
         header++) {
        uintptr_t offset = start - file->base - header->p_vaddr;
        if (header->p_type == PT_LOAD && (header->p_flags & PF_R) && offset < header->p_filesz &&
            size <= header->p_filesz - offset)
            return header;
    }
    return NULL;
}

size_t kw_a64_code_words(const struct kw_a64_file *file)
{
    size_t words = 0;
    for (size_t i = 0; i < file->header_count; i++)
        words += kw_a64_is_code(&file->headers[i]) ? file->headers[i].p_filesz / 4 : 0;
    return words;
}

bool kw_a64_find_sites(const struct kw_a64_file *file, struct kw_sites *sites)
{
    uintptr_t index = 0;
    sites->count = sites->covered = 0;
    for (size_t i = 0; i < file->header_count; i++) {
        if (file->headers[i].p_type == PT_GNU_EH_FRAME && file->headers[i].p_filesz)
            index = file->base + file->headers[i].p_vaddr;
    }
    if (!index)
        return true;
    const Elf64_Phdr *segment = segment_of(file, index, 1);
    if (!segment)
        return false;
    const uint8_t *start = (const uint8_t *)(file->base + segment->p_vaddr);
    struct kw_a64_tables tables;
    if (!kw_a64_open_tables(&tables, (struct kw_a64_bytes){start, start + segment->p_filesz},
                            (const uint8_t *)index))
        return false;

    uintptr_t searched = 0;
    for (size_t number = 0; number < tables.count; number++) {
        struct kw_a64_function function;
        if (!kw_a64_function_at(&tables, number, &function))
            return false;
        /* Folded functions share an address. No word is listed twice, which bounds the list. */
        if (!function.size || function.start + function.size <= searched)
            continue;
        segment = segment_of(file, function.start, function.size);
        if (!segment || !kw_a64_is_code(segment) || function.start % 4 || function.start < searched)
            return false;
        searched = function.start + function.size;
        search(&function, file->is_libc, sites);
    }
    return true;
}
