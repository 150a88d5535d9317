// SPDX-License-Identifier: GPL-2.0
/* The record of every keyed page. A page has a key only while a published span covers it. */
#include <linux/slab.h>

#include "pages.h"
#include "span.h"

LIST_HEAD(kw_spans);

struct kw_span *kw_span_stage(struct list_head *staged, enum kw_span_kind kind,
			      struct kw_range bytes, unsigned int object_count)
{
	struct kw_span *span;

	if (kw_pages_prepare(kw_range_pages(bytes)))
		return NULL;
	span = kzalloc(struct_size(span, objects, object_count), GFP_KERNEL);
	if (!span)
		return NULL;
	span->kind = kind;
	span->pages = kw_range_pages(bytes);
	span->rule = -1;
	span->object_count = object_count;
	list_add_tail(&span->link, staged);
	return span;
}

void kw_span_set_region(struct kw_span *span, const struct kw_kernel_region *region)
{
	strscpy(span->region, region->name, sizeof(span->region));
	span->pkey = region->pkey;
	span->read_only = region->read_only;
}

void kw_spans_discard(struct list_head *staged)
{
	struct kw_span *span, *next;

	list_for_each_entry_safe(span, next, staged, link)
		kfree(span);
	INIT_LIST_HEAD(staged);
}

void kw_span_activate(struct kw_span *span)
{
	span->waiting = false;
	kw_pages_set_pkey(span->pages, span->pkey, span->read_only);
}

void kw_spans_publish(struct list_head *staged)
{
	struct kw_span *span, *next;

	list_for_each_entry_safe(span, next, staged, link) {
		list_del(&span->link);
		list_add_rcu(&span->link, &kw_spans);
		if (!span->waiting)
			kw_span_activate(span);
	}
}

/* The first span that keeps a key on @page. */
static const struct kw_span *keeper_of(unsigned long page)
{
	const struct kw_span *span;

	list_for_each_entry(span, &kw_spans, link) {
		if (!span->leaving && !span->waiting && kw_range_has(span->pages, page))
			return span;
	}
	return NULL;
}

static void unkey_pages(struct kw_range pages)
{
	unsigned long start, end;

	for (start = pages.start; start < pages.end; start = end + PAGE_SIZE) {
		for (end = start; end < pages.end && !keeper_of(end); end += PAGE_SIZE)
			;
		if (end > start)
			kw_pages_set_pkey((struct kw_range){ start, end }, 0, false);
	}
}

void kw_spans_sweep(void)
{
	struct kw_span *span, *next;

	list_for_each_entry(span, &kw_spans, link) {
		if (span->leaving && !span->waiting)
			unkey_pages(span->pages);
	}
	list_for_each_entry_safe(span, next, &kw_spans, link) {
		if (!span->leaving)
			continue;
		list_del_rcu(&span->link);
		/* The caller may free the pages next, and a fault handler may be walking them. */
		synchronize_rcu_expedited();
		kfree(span);
	}
}

bool kw_span_guards(const struct kw_span *span, struct kw_range bytes)
{
	unsigned int i;

	if (span->kind != KW_SPAN_OBJECTS)
		return kw_ranges_overlap(span->pages, bytes);
	for (i = 0; i < span->object_count; i++) {
		if (kw_ranges_overlap(span->objects[i], bytes))
			return true;
	}
	return false;
}

void kw_spans_count_pages(struct kw_kernel_key_state *keys)
{
	const struct kw_span *span;
	unsigned long page;

	list_for_each_entry(span, &kw_spans, link) {
		for (page = span->pages.start; page < span->pages.end; page += PAGE_SIZE)
			keys[span->pkey].pages += keeper_of(page) == span;
	}
}
