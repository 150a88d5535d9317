// SPDX-License-Identifier: GPL-2.0
/*
 * A hook can register and still do nothing, and a hypervisor can offer keys that it doesn't
 * enforce. Every access here has an exception fixup, so a failure is a refusal and not an oops.
 */
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "canary.h"
#include "event.h"
#include "pages.h"
#include "rights.h"

/* Under PKK the key is one that processes may be using, so it is closed for this task alone. */
#define CANARY_PKEY KW_KERNEL_TEXT_PKEY

struct canary {
	u64 guarded;
	u64 neighbour;
};

static bool can_read(const u64 *address)
{
	u64 value;

	return !copy_from_kernel_nofault(&value, address, sizeof(value));
}

static bool can_read_in_window(const u64 *address)
{
	struct kw_window window;
	bool readable;

	kw_window_open_pkey(&window, CANARY_PKEY, false);
	readable = can_read(address);
	kw_window_close(&window);
	return readable;
}

/* The first thing that went wrong, or NULL. */
static const char *try_accesses(const struct canary *canary, const struct canary *alias,
				struct kw_kernel_state *state)
{
	if (can_read(&canary->guarded))
		return "a closed key doesn't stop a read";
	if (can_read(&alias->guarded))
		return "a read through the direct map isn't stopped";
	kw_events_describe(state);
	if (state->keys[CANARY_PKEY].violations != 2)
		return "the hook on bad_area_nosemaphore doesn't fire";
	if (!can_read_in_window(&canary->guarded))
		return "a window doesn't open";
	if (!can_read(&canary->neighbour))
		return "a neighbour can't be reached";
	if (can_read(&canary->guarded))
		return "the key stays open after a step";
	return NULL;
}

int kw_canary_test(void)
{
	struct kw_kernel_state *state = kvzalloc(sizeof(*state), GFP_KERNEL);
	struct canary *canary = kw_pages_alloc(1);
	struct kw_range guarded = { (unsigned long)canary, (unsigned long)canary + sizeof(u64) };
	struct kw_span *span = NULL;
	const char *failure;
	LIST_HEAD(staged);
	unsigned long flags;
	int error = 0;
	u32 rights;

	if (state && canary)
		span = kw_span_stage(&staged, KW_SPAN_OBJECTS, guarded, 1);
	if (!span) {
		error = -ENOMEM;
		goto out;
	}
	span->pkey = CANARY_PKEY;
	span->objects[0] = guarded;
	kw_spans_publish(&staged);

	pr_info("self-test: the first key fault since boot makes the kernel warn once, in arch/x86/mm/fault.c\n");
	local_irq_save(flags);
	rights = kw_rights_get();
	kw_rights_set(rights | kw_rights_no_access(CANARY_PKEY));
	failure = try_accesses(canary, page_address(vmalloc_to_page(canary)), state);
	kw_rights_set(rights);
	local_irq_restore(flags);
	if (failure) {
		pr_err("self-test failed: %s\n", failure);
		error = -EOPNOTSUPP;
	}

	span->leaving = true;
	kw_spans_sweep();
	kw_events_reset_counts(CANARY_PKEY);
	kw_events_flush();
out:
	vfree(canary);
	kvfree(state);
	return error;
}
