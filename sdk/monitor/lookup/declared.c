/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/declared.h"

#include "sdk/abi/link.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/strict.h"

static size_t padded(size_t size)
{
    return (size + 3) & ~3UL;
}

static bool next_segment(const struct kw_strict *strict, struct kw_entry_cursor *cursor)
{
    const Elf64_Phdr *headers = (const Elf64_Phdr *)strict->headers.start;
    while (cursor->header < strict->headers.size / sizeof(*headers)) {
        const Elf64_Phdr *header = &headers[cursor->header++];
        if (header->p_type == PT_NOTE && header->p_align <= 4) {
            cursor->notes = (struct kw_range){strict->base + header->p_vaddr, header->p_filesz};
            return true;
        }
    }
    return false;
}

static bool read_entry(struct kw_range body, struct kw_entry_cursor *cursor)
{
    if (body.size <= sizeof(int32_t) || ((const char *)kw_end(body))[-1])
        return false;
    cursor->function = body.start + (uintptr_t) * (const int32_t *)body.start;
    cursor->domain = (const char *)body.start + sizeof(int32_t);
    cursor->name = cursor->domain + strlen(cursor->domain) + 1;
    return kw_contains(body, (uintptr_t)cursor->name);
}

bool kw_next_declared(const struct kw_domain *domain, struct kw_entry_cursor *cursor)
{
    for (;;) {
        while (cursor->notes.size < sizeof(Elf64_Nhdr)) {
            if (!next_segment(&kw_stricts[domain->number], cursor))
                return false;
        }
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)cursor->notes.start;
        uintptr_t end = kw_end(cursor->notes);
        struct kw_range body = {(uintptr_t)(note + 1) + padded(note->n_namesz), note->n_descsz};
        cursor->notes = kw_between(body.start + padded(body.size), end);
        if (kw_end(body) <= end && note->n_type == KW_NOTE_ENTRY &&
            note->n_namesz == sizeof(KW_NOTE_OWNER) &&
            memcmp(note + 1, KW_NOTE_OWNER, sizeof(KW_NOTE_OWNER)) == 0 && read_entry(body, cursor))
            return true;
    }
}

bool kw_next_entry(const struct kw_domain *domain, struct kw_entry_cursor *cursor)
{
    while (kw_next_declared(domain, cursor)) {
        /* The admin names a tls-keys domain, and Keywall supplies its library. */
        if (domain->rule->kind == KW_KIND_TLS_KEYS || kw_same(cursor->domain, domain->rule->name)) {
            cursor->count++;
            return true;
        }
    }
    return false;
}
