/* SPDX-License-Identifier: Apache-2.0 */
/*
 * All that differs between the back ends. Nothing else asks which one is in use: gates/back_ends.c
 * has the two tables, and kw_fixed a copy of the one that was chosen at start.
 */
#ifndef KEYWALL_MONITOR_BASE_BACK_END_H
#define KEYWALL_MONITOR_BASE_BACK_END_H

#include "sdk/monitor/base/sys.h"

struct kw_domain;
struct kw_frame;
struct kw_local;

/* What the monitor does with one domain open. Every one is in core/visits.c. */
typedef long kw_errand(const struct kw_domain *domain, uintptr_t a, uintptr_t b, uintptr_t c);
typedef long kw_visit(const struct kw_domain *domain, kw_errand *errand, uintptr_t a, uintptr_t b,
                      uintptr_t c);

struct kw_back_end {
    bool thread_rights;  /* Each thread has rights of its own. Otherwise all share one view. */
    bool guarded;        /* Only gates change rights, so code is inspected and callers doubted. */
    bool dear_pages;     /* Each range and resident page of a domain makes a crossing dearer. */
    uint8_t id;          /* enum kw_backend, for reports. */
    uint32_t called_out; /* A slot's state while its call is out of the domain. */

    /* By the domain's number. */
    const uintptr_t *protect_gates;
    const uintptr_t *strict_gates;
    const uintptr_t *callouts;
    const char *signal_entry;
    const char *outside_return; /* Of a handler that interrupted no domain. */

    long (*call_monitor)(long operation, long a, long b, long c, long d, long e);
    kw_visit *visit;
    kw_visit *first_visit; /* To a domain that has just been made. It is closed afterwards. */

    /* Use this through memory/pages.h. */
    long (*protect)(struct kw_range range, int protection, int pkey);
    /* As kw_commit_pages(), for pages of the heap of a domain that is open to the caller. */
    long (*grow)(const struct kw_domain *domain, struct kw_range pages);

    /* Between these two, no thread of a process that forks is halfway through a crossing. */
    void (*before_fork)(void);
    void (*after_fork)(bool child);

    /* The rest are for the signal handler, and speak of the code that the frame returns to. */

    /* Whether it has more than the rights outside, and whether it has exactly the domain's. */
    bool (*is_inside)(const struct kw_frame *frame, const struct kw_local *local);
    bool (*is_in)(const struct kw_frame *frame, const struct kw_local *local,
                  const struct kw_domain *domain);
    /* Puts it in "domain", or outside if that is NULL. "fresh" resets the program's own keys. */
    void (*set_rights)(struct kw_frame *frame, const struct kw_domain *domain, bool fresh);
    /* Around a handler that interrupted a domain. */
    uint32_t (*suspend)(void);
    void (*resume)(uint32_t suspended);
    /* Audit mode: opens the domain to it, and notes that in *opened. */
    void (*begin_step)(struct kw_frame *frame, const struct kw_domain *domain, uint32_t *opened);
    void (*end_step)(struct kw_frame *frame, uint32_t opened);
    uint32_t (*step_bits)(const struct kw_domain *domain);
};

#endif
