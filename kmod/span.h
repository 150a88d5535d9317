/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_SPAN_H
#define KEYWALL_SPAN_H

#include <linux/rculist.h>

#include "kernel.h"
#include "uapi/keywall.h"

enum kw_span_kind { KW_SPAN_HEAP, KW_SPAN_OBJECTS, KW_SPAN_TEXT };

/*
 * Whole pages under one key, and what the fault handler must know about them. Spans overlap where
 * two objects share a page, and while one policy gives way to the next.
 */
struct kw_span {
	struct list_head link;
	enum kw_span_kind kind;
	struct kw_range pages;
	char region[KW_KERNEL_NAME_SIZE];
	u8 pkey;
	bool read_only;
	bool audit;
	/* Its module's init function is still running, so the pages have no key yet. */
	bool waiting;
	/* Marked for kw_spans_sweep(). */
	bool leaving;
	/* The index of the rule that made it, or -1. */
	int rule;
	const struct module *module;
	/* Code that may use the objects. */
	struct kw_range owner;
	/* For KW_SPAN_OBJECTS: all else on the pages is a neighbour. */
	unsigned int object_count;
	struct kw_range objects[];
};

/* Newest first. Changed under the policy's lock, and read under RCU or with interrupts off. */
extern struct list_head kw_spans;

/* Adds a span around @bytes to the private list @staged. Nothing has a key yet. NULL: no memory. */
struct kw_span *kw_span_stage(struct list_head *staged, enum kw_span_kind kind,
			      struct kw_range bytes, unsigned int object_count);
void kw_span_set_region(struct kw_span *span, const struct kw_kernel_region *region);
void kw_spans_discard(struct list_head *staged);

/* These three can't fail. */
void kw_spans_publish(struct list_head *staged);
void kw_span_activate(struct kw_span *span);
/* Frees the spans that are leaving, and takes the key off pages that no other span covers. */
void kw_spans_sweep(void);

bool kw_span_guards(const struct kw_span *span, struct kw_range bytes);

/* The number of pages under each key. */
void kw_spans_count_pages(struct kw_kernel_key_state *keys);

#endif
