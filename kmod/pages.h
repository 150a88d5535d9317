/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_PAGES_H
#define KEYWALL_PAGES_H

#include "kernel.h"

/* The key in the page-table entry for a kernel address, present or not; 0 if there is no entry. */
unsigned int kw_page_pkey(unsigned long address);

/* Zeroed pages whose only alias is the direct map's. vfree() takes them back. */
void *kw_pages_alloc(unsigned int count);

/* Splits the large pages that would make a later change to @pages allocate, and so fail. */
int kw_pages_prepare(struct kw_range pages);

/* Gives prepared pages, and their aliases in the direct map, a key. Key 0 undoes it. */
void kw_pages_set_pkey(struct kw_range pages, unsigned int pkey, bool read_only);

/* The address within @pages of which @alias is another view, or 0. */
unsigned long kw_pages_resolve_alias(struct kw_range pages, unsigned long alias);

#endif
