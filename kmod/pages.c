// SPDX-License-Identifier: GPL-2.0
/* Keys in the kernel's page tables. */
#include <linux/mm.h>
#include <linux/pgtable.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "pages.h"
#include "rights.h"

unsigned int kw_page_pkey(unsigned long address)
{
	unsigned int level;
	pte_t *entry = lookup_address(address, &level);

	return entry ? pte_flags_pkey(pte_val(ptep_get(entry))) : 0;
}

/* The kernel applies the change to the direct map's aliases too, and flushes every TLB. */
static int change(unsigned long start, unsigned long end, pteval_t set, pteval_t clear, bool split)
{
	return kw_call(change_page_attr_set_clr)(&start, (end - start) >> PAGE_SHIFT, __pgprot(set),
						 __pgprot(clear), split, 0, NULL);
}

static bool in_kernel_image(unsigned long address)
{
	return address >= __START_KERNEL_map && address < MODULES_VADDR;
}

static unsigned long alias_of(unsigned long page)
{
	return (unsigned long)__va(slow_virt_to_phys((void *)page));
}

/* Memory that the kernel's image gave back after boot keeps its entry there. */
static bool has_alias_in_image(struct page *page)
{
	unsigned long offset = PFN_PHYS(page_to_pfn(page)) - phys_base;
	unsigned int level;
	pte_t *entry;

	if (offset >= KERNEL_IMAGE_SIZE)
		return false;
	entry = lookup_address(__START_KERNEL_map + offset, &level);
	return entry && !pte_none(ptep_get(entry));
}

void *kw_pages_alloc(unsigned int count)
{
	struct page **pages = kvcalloc(count, sizeof(*pages), GFP_KERNEL);
	struct page *page, *next;
	unsigned int taken = 0;
	LIST_HEAD(rejected);
	void *memory = NULL;

	while (pages && taken < count) {
		page = alloc_page(GFP_KERNEL | __GFP_ZERO);
		if (!page)
			break;
		if (has_alias_in_image(page))
			list_add(&page->lru, &rejected);
		else
			pages[taken++] = page;
	}
	list_for_each_entry_safe(page, next, &rejected, lru) {
		list_del(&page->lru);
		__free_page(page);
	}
	if (taken == count)
		memory = vmap(pages, count, VM_MAP | VM_MAP_PUT_PAGES, PAGE_KERNEL);
	if (!memory) {
		while (taken)
			__free_page(pages[--taken]);
		kvfree(pages);
	}
	return memory;
}

int kw_pages_prepare(struct kw_range pages)
{
	if (!in_kernel_image(pages.start))
		return change(pages.start, pages.end, 0, 0, true);
	/* The image is contiguous, so the large pages between its two ends can stay whole. */
	return change(pages.start, pages.start + PAGE_SIZE, 0, 0, true) ?:
		       change(pages.end - PAGE_SIZE, pages.end, 0, 0, true);
}

static int change_aliases(struct kw_range pages, pteval_t set, pteval_t clear)
{
	unsigned long page;
	int error = 0;

	for (page = pages.start; page < pages.end && !error; page += PAGE_SIZE) {
		error = change(alias_of(page), alias_of(page) + PAGE_SIZE, set, clear, false);
		cond_resched();
	}
	return error;
}

/* An alias stays a supervisor page, which PKRU doesn't govern: it loses the access itself. */
static int set_user_pkey(struct kw_range pages, pteval_t key, bool read_only)
{
	/* A page that is dirty but not writable would be a shadow stack. */
	const pteval_t writable = _PAGE_RW | _PAGE_DIRTY;

	if (!key)
		return change_aliases(pages, _PAGE_PRESENT | writable, 0) ?:
			       change(pages.start, pages.end, 0, _PAGE_USER | _PAGE_PKEY_MASK,
				      false);
	return change(pages.start, pages.end, _PAGE_USER | key, _PAGE_PKEY_MASK, false) ?:
		       change_aliases(pages, 0,
				      _PAGE_USER | (read_only ? writable : _PAGE_PRESENT));
}

void kw_pages_set_pkey(struct kw_range pages, unsigned int pkey, bool read_only)
{
	pteval_t key = (pteval_t)pkey << _PAGE_BIT_PKEY_BIT0;

	if (kw_backend == KW_KERNEL_BACKEND_PKK)
		WARN_ON(set_user_pkey(pages, key, read_only));
	else
		WARN_ON(change(pages.start, pages.end, key, _PAGE_PKEY_MASK, false));
}

unsigned long kw_pages_resolve_alias(struct kw_range pages, unsigned long alias)
{
	unsigned long page;

	if (in_kernel_image(alias))
		alias = (unsigned long)__va(__pa_symbol(alias));
	if (alias < PAGE_OFFSET || alias >= (unsigned long)high_memory)
		return 0;
	if (in_kernel_image(pages.start)) {
		unsigned long offset = alias - alias_of(pages.start);

		return offset < pages.end - pages.start ? pages.start + offset : 0;
	}
	for (page = pages.start; page < pages.end; page += PAGE_SIZE) {
		if (alias_of(page) == (alias & PAGE_MASK))
			return page + offset_in_page(alias);
	}
	return 0;
}
