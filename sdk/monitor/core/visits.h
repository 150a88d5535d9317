/* SPDX-License-Identifier: Apache-2.0 */
/*
 * All that the monitor does with a domain open. Each of these opens one domain for a few lines,
 * which parse nothing. Only the monitor may call them, from an operation or its signal handler.
 */
#ifndef KEYWALL_MONITOR_CORE_VISITS_H
#define KEYWALL_MONITOR_CORE_VISITS_H

#include "sdk/monitor/base/state.h"

/* Fills in a new domain's control block, and closes the domain. */
long kw_visit_first(const struct kw_domain *domain);

/* Returns the byte offset of a new free slot. */
long kw_visit_add_slot(const struct kw_domain *domain);

/* Gives the domain's entry table the functions that are new in "entries", and takes out those that
 * have gone. */
void kw_visit_set_entries(const struct kw_domain *domain, const uintptr_t *entries, size_t count);

/* Moves a library's data into the domain, or forgets it before it is unmapped. */
long kw_visit_add_data(const struct kw_domain *domain, struct kw_range data, const char *library);
void kw_visit_drop_data(const struct kw_domain *domain, struct kw_range data);

/* At start. Returns the address of a copy in the heap that outlasts every release, or 0. */
uintptr_t kw_visit_keep_copy(const struct kw_domain *domain, struct kw_range bytes);

/* At start. Maps the domain's shared file into it, or refuses to run the program. */
void kw_visit_attach_shared(const struct kw_domain *domain);

void kw_visit_lock_heap(const struct kw_domain *domain, bool locked);

/* The caller has checked that each side is the domain's, the monitor's own, or outside. */
void kw_visit_copy(const struct kw_domain *domain, void *to, const void *from, size_t size);

/*
 * A protect domain, running on the stack at "sp", faulted at "address". Returns 1 if it wanted more
 * of its stack arguments and now has them, 0 if that wasn't why, or else one of these.
 */
enum kw_widening { KW_FROM_PROTECTED = -1, KW_FROM_A_DOMAIN = -2, KW_TOO_WIDE = -3 };
long kw_visit_widen(const struct kw_domain *domain, uintptr_t sp, uintptr_t address);

#endif
