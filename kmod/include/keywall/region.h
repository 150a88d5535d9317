/* SPDX-License-Identifier: GPL-2.0 */
/* Regions for other modules: memory that the rest of the kernel can't write, or can't reach. */
#ifndef KEYWALL_INCLUDE_REGION_H
#define KEYWALL_INCLUDE_REGION_H

#include <linux/module.h>
#include <linux/types.h>

struct kw_region;

enum kw_window_access { KW_WINDOW_READ, KW_WINDOW_WRITE };

/* What kw_window_close() puts back. Keep it on the stack. */
struct kw_window {
	unsigned long flags;
	u32 rights;
};

struct kw_region *kw_region_get_for(const char *name, const struct module *user);

/*
 * Takes the region that the policy gives this module, which can then be neither changed nor
 * removed. Fails with ERR_PTR(-ENOENT) if no region of that name has a module, and with
 * ERR_PTR(-EPERM) if it has another. May sleep.
 */
#define kw_region_get(name) kw_region_get_for(name, THIS_MODULE)

/* The last put wipes and frees whatever is still allocated. May sleep. */
void kw_region_put(struct kw_region *region);

/* Zeroed and aligned to 16 bytes; NULL past the region's max-size. Never sleeps. Not for DMA. */
void *kw_region_alloc(struct kw_region *region, size_t size);

/* Wipes the memory. @size is what was asked for. Never sleeps. */
void kw_region_free(struct kw_region *region, void *memory, size_t size);

/*
 * Opens the region on this CPU, with interrupts off. Until the window closes, don't sleep and don't
 * touch user memory. Windows nest, and close in reverse order.
 */
void kw_window_open(struct kw_window *window, const struct kw_region *region,
		    enum kw_window_access access);
void kw_window_close(const struct kw_window *window);

#endif
