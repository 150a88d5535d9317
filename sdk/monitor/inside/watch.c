/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/watch.h"

#include "sdk/monitor/inside/notes.h"
#include "sdk/monitor/lookup/mirror.h"
#include "sdk/monitor/report/tally.h"

#define WATCHED 0x100

/* Each byte of the page has a mark: 0, or its value with WATCHED. */
static uint16_t *marks_of(const struct kw_domain *domain, uintptr_t address)
{
    uintptr_t *note = kw_note(domain, KW_NOTE_WATCH, kw_page_down(address), 0);
    return kw_note_block(domain, note, KW_PAGE * sizeof(uint16_t));
}

void kw_watch(const struct kw_domain *domain, struct kw_range copy)
{
    uint16_t *marks = NULL;
    for (uintptr_t at = copy.start; at < kw_end(copy); at++) {
        if (!marks || at % KW_PAGE == 0)
            marks = marks_of(domain, at);
        marks[at % KW_PAGE] = WATCHED | *(const uint8_t *)at;
    }
}

void kw_unwatch(const struct kw_domain *domain, struct kw_range copy)
{
    uint16_t *marks = NULL;
    bool changed = false;
    for (uintptr_t at = copy.start; at < kw_end(copy); at++) {
        if (!marks || at % KW_PAGE == 0)
            marks = marks_of(domain, at);
        uint16_t *mark = &marks[at % KW_PAGE];
        changed |= *mark && (uint8_t)*mark != *(const uint8_t *)at;
        *mark = 0;
    }
    if (changed)
        __atomic_add_fetch(&kw_tally->domains[domain->number].copy_writes, 1, __ATOMIC_RELAXED);
}

static void unwatch_page(const struct kw_domain *domain, uintptr_t page)
{
    if (kw_original_of(domain, page) != page) /* Else it went with a library's data. */
        kw_unwatch(domain, (struct kw_range){page, KW_PAGE});
}

void kw_watch_finish(void)
{
    kw_each_domain (domain) {
        if (kw_tally)
            kw_notes_visit(domain, KW_NOTE_WATCH, unwatch_page);
    }
}
