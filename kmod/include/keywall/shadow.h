/* SPDX-License-Identifier: GPL-2.0 */
/* A shadow stack, in a region, for a module that is built with Keywall's GCC plugin. */
#ifndef KEYWALL_INCLUDE_SHADOW_H
#define KEYWALL_INCLUDE_SHADOW_H

#include <linux/cache.h>

#include "region.h"

struct kw_shadow_entry;
struct kw_shadow_claims;

/* Private. While it has no entries, covered functions run unprotected. */
struct kw_shadow_stack {
	struct kw_region *region;
	struct kw_shadow_entry *entries;
	struct kw_shadow_claims *claims;
	unsigned int count;
};

/* Write this once in the module. The plugin's code refers to the variable by name. */
#define KW_DEFINE_SHADOW_STACK struct kw_shadow_stack kw_shadow_stack __ro_after_init
extern struct kw_shadow_stack kw_shadow_stack;

/* The plugin defines this, as the version of its calls. */
extern const u8 kw_shadow_built[] __weak;

int kw_shadow_start_for(struct kw_shadow_stack *stack, const char *region, struct module *user,
			const u8 *built);

/*
 * Takes the whole of a region for the shadow stack. Call it from the __init function itself,
 * before anything else can call into the module. Fails as kw_region_get() does, with -EBUSY if
 * the region holds something else, and with -ENOEXEC if the module was built without the plugin.
 */
#define kw_shadow_start(region) \
	kw_shadow_start_for(&kw_shadow_stack, region, THIS_MODULE, kw_shadow_built)

void kw_shadow_stop_for(const struct kw_shadow_stack *stack);

/*
 * Call it last in the __exit function, or in a failing __init. It sleeps. Does nothing if never
 * started. Covered functions run unprotected afterwards.
 */
#define kw_shadow_stop() kw_shadow_stop_for(&kw_shadow_stack)

#endif
