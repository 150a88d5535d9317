// SPDX-License-Identifier: GPL-2.0
/* The heaps that other modules allocate from. The allocator keeps its own state outside them. */
#include <linux/genalloc.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "pages.h"
#include "policy.h"
#include "refusal.h"
#include "region.h"
#include "rights.h"
#include "span.h"

#define GRANULE_SHIFT 4

struct kw_region {
	struct kw_kernel_region rule;
	void *memory;
	struct gen_pool *pool;
	struct kw_span *span;
	unsigned int users;
};

/* By key, under the policy's lock. A heap that outlasts a change is in both. */
static struct kw_region *in_force[KW_KERNEL_PKEYS];
static struct kw_region *staged[KW_KERNEL_PKEYS];

static size_t heap_size(const struct kw_region *region)
{
	return PAGE_ALIGN(region->rule.heap_size);
}

static void destroy(struct kw_region *region)
{
	if (!region)
		return;
	if (region->pool)
		gen_pool_destroy(region->pool);
	vfree(region->memory);
	kfree(region);
}

static struct kw_region *create(const struct kw_kernel_region *rule, struct list_head *spans)
{
	struct kw_region *region = kzalloc(sizeof(*region), GFP_KERNEL);
	struct kw_range heap;

	if (!region)
		return NULL;
	region->rule = *rule;
	region->memory = kw_pages_alloc(heap_size(region) >> PAGE_SHIFT);
	region->pool = gen_pool_create(GRANULE_SHIFT, NUMA_NO_NODE);
	heap.start = (unsigned long)region->memory;
	heap.end = heap.start + heap_size(region);
	if (region->memory && region->pool &&
	    !gen_pool_add(region->pool, heap.start, heap_size(region), NUMA_NO_NODE))
		region->span = kw_span_stage(spans, KW_SPAN_HEAP, heap, 0);
	if (!region->span) {
		destroy(region);
		return NULL;
	}
	kw_span_set_region(region->span, rule);
	return region;
}

static bool is_unchanged(const struct kw_region *region, const struct kw_kernel_region *rule)
{
	return region && !strcmp(region->rule.name, rule->name) &&
	       !strcmp(region->rule.module, rule->module) &&
	       region->rule.heap_size == rule->heap_size &&
	       region->rule.read_only == rule->read_only;
}

int kw_regions_stage(const struct kw_kernel_policy *policy, struct list_head *spans,
		     struct kw_kernel_refusal *refusal)
{
	unsigned int i;

	for (i = 0; i < policy->region_count; i++) {
		const struct kw_kernel_region *rule = &policy->regions[i];
		struct kw_region *old = in_force[rule->pkey];

		if (!rule->heap_size)
			continue;
		staged[rule->pkey] = is_unchanged(old, rule) ? old : create(rule, spans);
		if (!staged[rule->pkey]) {
			refusal->region = i;
			return kw_refuse(refusal, -ENOMEM, "no memory for the region");
		}
	}
	for (i = 0; i < KW_KERNEL_PKEYS; i++) {
		const struct kw_region *old = in_force[i];

		if (old && old->users && staged[i] != old)
			return kw_refuse(
				refusal, -EBUSY,
				"region \"%s\" is in use, so it can't change or go; unload %s first",
				old->rule.name, old->rule.module);
	}
	return 0;
}

void kw_regions_abort(void)
{
	unsigned int pkey;

	for (pkey = 0; pkey < KW_KERNEL_PKEYS; pkey++) {
		if (staged[pkey] != in_force[pkey])
			destroy(staged[pkey]);
		staged[pkey] = NULL;
	}
}

void kw_regions_keep_spans(bool audit)
{
	unsigned int pkey;

	for (pkey = 0; pkey < KW_KERNEL_PKEYS; pkey++) {
		if (!staged[pkey])
			continue;
		staged[pkey]->span->leaving = false;
		WRITE_ONCE(staged[pkey]->span->audit, audit);
	}
}

void kw_regions_commit(void)
{
	unsigned int pkey;

	for (pkey = 0; pkey < KW_KERNEL_PKEYS; pkey++)
		swap(in_force[pkey], staged[pkey]);
	kw_regions_abort();
}

void kw_regions_describe(struct kw_kernel_key_state *keys)
{
	unsigned int pkey;

	for (pkey = 0; pkey < KW_KERNEL_PKEYS; pkey++) {
		const struct kw_region *region = in_force[pkey];

		if (!region)
			continue;
		keys[pkey].users = region->users;
		keys[pkey].heap_used = heap_size(region) - gen_pool_avail(region->pool);
	}
}

const struct kw_span *kw_region_span(const struct kw_region *region)
{
	return region->span;
}

struct kw_region *kw_region_get_for(const char *name, const struct module *user)
{
	struct kw_region *found = ERR_PTR(-ENOENT);
	unsigned int pkey;

	mutex_lock(&kw_policy_lock);
	for (pkey = 0; pkey < KW_KERNEL_PKEYS; pkey++) {
		struct kw_region *region = in_force[pkey];

		if (!region || strcmp(region->rule.name, name))
			continue;
		found = ERR_PTR(-EPERM);
		if (user && !strcmp(region->rule.module, user->name)) {
			__module_get(THIS_MODULE);
			region->users++;
			found = region;
		}
	}
	mutex_unlock(&kw_policy_lock);
	return found;
}
EXPORT_SYMBOL_GPL(kw_region_get_for);

/* A page at a time, to keep each window short. */
static void wipe(const struct kw_region *region, void *memory, size_t size)
{
	struct kw_window window;
	size_t done;

	for (done = 0; done < size; done += PAGE_SIZE) {
		kw_window_open(&window, region, KW_WINDOW_WRITE);
		memzero_explicit(memory + done, min_t(size_t, size - done, PAGE_SIZE));
		kw_window_close(&window);
	}
}

static void free_leftovers(struct gen_pool *pool, struct gen_pool_chunk *chunk, void *data)
{
	const struct kw_region *region = data;
	unsigned long granule;

	for_each_set_bit(granule, chunk->bits, heap_size(region) >> GRANULE_SHIFT)
		gen_pool_free(pool, chunk->start_addr + (granule << GRANULE_SHIFT), 1);
}

void kw_region_put(struct kw_region *region)
{
	mutex_lock(&kw_policy_lock);
	if (!WARN_ON(!region->users)) {
		if (!--region->users) {
			wipe(region, region->memory, heap_size(region));
			gen_pool_for_each_chunk(region->pool, free_leftovers, region);
		}
		module_put(THIS_MODULE);
	}
	mutex_unlock(&kw_policy_lock);
}
EXPORT_SYMBOL_GPL(kw_region_put);

void *kw_region_alloc(struct kw_region *region, size_t size)
{
	if (size > heap_size(region))
		return NULL;
	return (void *)gen_pool_alloc(region->pool, size);
}
EXPORT_SYMBOL_GPL(kw_region_alloc);

void kw_region_free(struct kw_region *region, void *memory, size_t size)
{
	if (!memory || WARN_ON(!gen_pool_has_addr(region->pool, (unsigned long)memory, size)))
		return;
	wipe(region, memory, ALIGN(size, BIT(GRANULE_SHIFT)));
	gen_pool_free(region->pool, (unsigned long)memory, size);
}
EXPORT_SYMBOL_GPL(kw_region_free);

void kw_window_open(struct kw_window *window, const struct kw_region *region,
		    enum kw_window_access access)
{
	kw_window_open_pkey(window, region->rule.pkey, access == KW_WINDOW_WRITE);
}
EXPORT_SYMBOL_GPL(kw_window_open);
