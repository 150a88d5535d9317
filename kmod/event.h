/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The same task faulting at the same instruction and page gives one event a second. Up to 256
 * events wait while no daemon runs.
 */
#ifndef KEYWALL_EVENT_H
#define KEYWALL_EVENT_H

#include <linux/fs.h>
#include <linux/poll.h>

#include "span.h"

struct kw_incident {
	const struct kw_span *span;
	unsigned long address;
	/* The same place within the span: it differs if the address is an alias. */
	unsigned long target;
	unsigned long ip;
	unsigned long caller;
	bool write;
	/* A shadow stack found a change in the stack slot at the address. */
	bool returns;
	enum kw_kernel_outcome outcome;
};

/* Counts it and queues its event. Safe in any context. */
void kw_event_report(const struct kw_incident *incident);
/* Counts an access that was no violation. */
void kw_event_count_neighbour(unsigned int pkey);
void kw_event_count_permitted(unsigned int pkey);

void kw_events_reset_counts(unsigned int pkey);
void kw_events_describe(struct kw_kernel_state *state);

ssize_t kw_events_read(struct file *file, char __user *buffer, size_t size, loff_t *position);
__poll_t kw_events_poll(struct file *file, poll_table *table);

/* Empties the queue, and waits for pending wake-ups. Call it before the first event too. */
void kw_events_flush(void);

#endif
