// SPDX-License-Identifier: GPL-2.0
/*
 * Shadow stacks for other modules. A module's functions run on any of the kernel's stacks, so the
 * region holds a hash table, with an entry for each stack slot that holds a return address.
 *
 * An entry stays when its function returns, so the same call again opens no window for writing.
 * Which entries are in use is noted outside the region. Changing those notes can get an entry
 * replaced, which ends in an oops, but can't make one lie: no slot ever has two.
 */
#include <linux/hash.h>
#include <linux/slab.h>

#include "region.h"
#include "rights.h"
#include "shadow.h"
#include "violation.h"

/* How many entries may serve one slot. */
#define PLACES 32

struct kw_shadow_entry {
	unsigned long *slot;
	unsigned long address;
	unsigned long rbp;
};

struct kw_shadow_claims {
	/* Guards the entries too. */
	raw_spinlock_t lock;
	unsigned long in_use[];
};

struct visit {
	unsigned long flags;
	struct kw_window window;
	bool has_window;
};

static void begin(struct visit *visit, const struct kw_shadow_stack *stack)
	__acquires(&stack->claims->lock)
{
	raw_spin_lock_irqsave(&stack->claims->lock, visit->flags);
	visit->has_window =
		kw_backend != KW_KERNEL_BACKEND_PKS || !kw_region_span(stack->region)->read_only;
	if (visit->has_window)
		kw_window_open(&visit->window, stack->region, KW_WINDOW_READ);
}

static void end(const struct visit *visit, const struct kw_shadow_stack *stack)
	__releases(&stack->claims->lock)
{
	if (visit->has_window)
		kw_window_close(&visit->window);
	raw_spin_unlock_irqrestore(&stack->claims->lock, visit->flags);
}

/* The slot's entry or, with @or_free, a free one that it may have. -1 if there is none. */
static int find(const struct kw_shadow_stack *stack, const unsigned long *slot, bool or_free)
{
	unsigned int first = reciprocal_scale(hash_ptr(slot, 32), stack->count - PLACES + 1);
	unsigned int index;

	for (index = first; index < first + PLACES; index++) {
		if (stack->entries[index].slot == slot)
			return index;
	}
	if (or_free)
		index = find_next_zero_bit(stack->claims->in_use, first + PLACES, first);
	return index < first + PLACES ? index : -1;
}

static void __noreturn give_up(const struct kw_shadow_stack *stack, const char *why)
{
	pr_emerg("the shadow stack in \"%s\" %s\n", kw_region_span(stack->region)->region, why);
	/* Any way on from here would be a return that nothing has checked. */
	BUG();
}

void kw_shadow_save(const struct kw_shadow_stack *stack, unsigned long *slot, unsigned long *rbp)
{
	const struct kw_shadow_entry wanted = { slot, *slot, *rbp };
	struct kw_window window;
	struct visit visit;
	int index;

	if (!stack->entries)
		return;
	begin(&visit, stack);
	index = find(stack, slot, true);
	if (index >= 0) {
		__set_bit(index, stack->claims->in_use);
		if (memcmp(&stack->entries[index], &wanted, sizeof(wanted))) {
			kw_window_open(&window, stack->region, KW_WINDOW_WRITE);
			stack->entries[index] = wanted;
			kw_window_close(&window);
		}
	}
	end(&visit, stack);
	if (index < 0)
		give_up(stack, "is full; raise its max-size");
}

void kw_shadow_check(const struct kw_shadow_stack *stack, unsigned long *slot, unsigned long *rbp)
{
	struct kw_incident incident = { .write = true, .returns = true };
	struct kw_shadow_entry saved;
	struct visit visit;
	int index;

	if (!stack->entries)
		return;
	begin(&visit, stack);
	index = find(stack, slot, false);
	if (index >= 0) {
		saved = stack->entries[index];
		__clear_bit(index, stack->claims->in_use);
	}
	end(&visit, stack);
	if (index < 0)
		give_up(stack, "has no entry for this return");
	if (likely(saved.address == *slot && saved.rbp == *rbp))
		return;

	incident.span = kw_region_span(stack->region);
	incident.address = (unsigned long)slot;
	incident.target = incident.address;
	incident.ip = slot[-2];
	incident.caller = saved.address;
	if (READ_ONCE(incident.span->audit)) {
		incident.outcome = KW_KERNEL_AUDITED;
		kw_event_report(&incident);
		return;
	}
	/* As with a forbidden access, the code runs on to release its locks. */
	kw_violation_condemn(&incident);
	*slot = saved.address;
	*rbp = saved.rbp;
}

int kw_shadow_start_for(struct kw_shadow_stack *stack, const char *name, const struct module *user,
			bool built)
{
	struct kw_region *region = kw_region_get_for(name, user);
	struct kw_shadow_claims *claims;
	struct kw_shadow_entry *entries;
	unsigned int count;
	size_t size;

	if (IS_ERR(region))
		return PTR_ERR(region);
	if (!built) {
		pr_err("%s wasn't built for a shadow stack; add -fplugin=keywall_shadow.so\n",
		       user->name);
		kw_region_put(region);
		return -ENOEXEC;
	}
	size = kw_region_span(region)->pages.end - kw_region_span(region)->pages.start;
	count = size / sizeof(*entries);
	claims = kvzalloc(struct_size(claims, in_use, BITS_TO_LONGS(count)), GFP_KERNEL);
	entries = claims ? kw_region_alloc(region, size) : NULL;
	if (!entries) {
		int error = claims ? -EBUSY : -ENOMEM;

		kvfree(claims);
		kw_region_put(region);
		return error;
	}
	raw_spin_lock_init(&claims->lock);
	*stack = (struct kw_shadow_stack){ region, entries, claims, count };
	return 0;
}
EXPORT_SYMBOL_GPL(kw_shadow_start_for);

void kw_shadow_stop_for(const struct kw_shadow_stack *stack)
{
	if (!stack->entries)
		return;
	kvfree(stack->claims);
	kw_region_put(stack->region);
}
EXPORT_SYMBOL_GPL(kw_shadow_stop_for);
DECLARE_SHADOW_CALL(kw_shadow_enter);
EXPORT_SYMBOL_GPL(kw_shadow_enter);
DECLARE_SHADOW_CALL(kw_shadow_leave);
EXPORT_SYMBOL_GPL(kw_shadow_leave);
