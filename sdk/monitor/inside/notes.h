/* SPDX-License-Identifier: Apache-2.0 */
/*
 * One word about an address, kept in the program's heap. No lock is taken, so a signal or a fork
 * can come at any time. The records of dropped notes are used again.
 */
#ifndef KEYWALL_MONITOR_INSIDE_NOTES_H
#define KEYWALL_MONITOR_INSIDE_NOTES_H

#include "sdk/monitor/base/state.h"

enum kw_topic {
    KW_NOTE_TWIN,        /* The record of what stands in for a struct in a confined library. */
    KW_NOTE_SIZE,        /* What a profile's "remember" gave. */
    KW_NOTE_STREAM,      /* Not 0 while it is lent. */
    KW_NOTE_COPY,        /* The lasting copy of a struct that the library only reads. */
    KW_NOTE_LOAN,        /* The size that the library's bytes had when they were last lent. */
    KW_NOTE_WATCH,       /* What was published in a page of the mirror. */
    KW_NOTE_RESERVED,    /* The domain's block that a piece of the program's pool stands for. */
    KW_NOTE_RESERVATION, /* The reverse. See pools.h. */
    KW_TOPICS,
};

/* A new note holds 0. "size" is a struct's, or else 0; it is a part of the key. */
uintptr_t *kw_note(const struct kw_domain *domain, enum kw_topic topic, uintptr_t address,
                   size_t size);
/* NULL if there is none. */
uintptr_t *kw_note_find(const struct kw_domain *domain, enum kw_topic topic, uintptr_t address);

/* Returns the note's block of the program's heap. The first call allocates it, zeroed. */
void *kw_note_block(const struct kw_domain *domain, uintptr_t *note, size_t size);
/* No other thread may be using the note. */
void kw_note_drop(uintptr_t *note);

typedef void kw_note_visitor(const struct kw_domain *domain, uintptr_t address);
void kw_notes_visit(const struct kw_domain *domain, enum kw_topic topic, kw_note_visitor *visit);

#endif
