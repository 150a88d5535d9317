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
#include <linux/moduleparam.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "event.h"
#include "region.h"
#include "rights.h"
#include "shadow.h"

/* How many entries may serve one slot. */
#define PLACES 32
/* What the plugin puts in kw_shadow_built, for the calls that shadow_calls.S describes. */
#define PLUGIN_VERSION 1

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
	struct kw_shadow_entry *entries;
	const struct kw_span *span;
	unsigned long flags;
	struct kw_window window;
	bool has_window;
};

/* False if the stack has not started, or has stopped. kw_shadow_stop_for() waits for visits. */
static bool begin(struct visit *visit, const struct kw_shadow_stack *stack)
{
	local_irq_save(visit->flags);
	/* Pairs with the store in kw_shadow_start_for(). */
	visit->entries = smp_load_acquire(&stack->entries);
	if (!visit->entries) {
		local_irq_restore(visit->flags);
		return false;
	}
	visit->span = kw_region_span(stack->region);
	visit->has_window = kw_backend != KW_KERNEL_BACKEND_PKS || !visit->span->read_only;
	if (visit->has_window)
		kw_window_open(&visit->window, stack->region, KW_WINDOW_READ);
	return true;
}

static void end(const struct visit *visit)
{
	if (visit->has_window)
		kw_window_close(&visit->window);
	local_irq_restore(visit->flags);
}

/* The calls under way on this task's stack will never return. */
static void abandon_calls(const struct visit *visit, const struct kw_shadow_stack *stack)
{
	unsigned int index;

	raw_spin_lock(&stack->claims->lock);
	for_each_set_bit(index, stack->claims->in_use, stack->count) {
		if (object_is_on_stack(visit->entries[index].slot))
			__clear_bit(index, stack->claims->in_use);
	}
	raw_spin_unlock(&stack->claims->lock);
}

/* Audit mode goes on. Otherwise there is no safe way to: the caller's registers were on the stack. */
static void end_badly(const struct visit *visit, const struct kw_shadow_stack *stack,
		      const char *why)
{
	bool audit = READ_ONCE(visit->span->audit);
	char name[sizeof(visit->span->region)];

	strscpy(name, visit->span->region, sizeof(name));
	if (!audit)
		abandon_calls(visit, stack);
	end(visit);
	if (audit) {
		pr_warn_ratelimited("(audit only) the shadow stack in \"%s\" %s\n", name, why);
		return;
	}
	pr_emerg("the shadow stack in \"%s\" %s\n", name, why);
	BUG();
}

/* The slot's entry or, with @or_free, a free one that it may have. -1 if there is none. */
static int find(const struct visit *visit, const struct kw_shadow_stack *stack,
		const unsigned long *slot, bool or_free)
{
	unsigned int first = reciprocal_scale(hash_ptr(slot, 32), stack->count - PLACES + 1);
	unsigned int index;

	for (index = first; index < first + PLACES; index++) {
		if (visit->entries[index].slot == slot)
			return index;
	}
	if (or_free)
		index = find_next_zero_bit(stack->claims->in_use, first + PLACES, first);
	return index < first + PLACES ? index : -1;
}

void kw_shadow_save(const struct kw_shadow_stack *stack, unsigned long *slot, unsigned long rbp)
{
	const struct kw_shadow_entry wanted = { slot, *slot, rbp };
	struct kw_window window;
	struct visit visit;
	int index;

	if (!begin(&visit, stack))
		return;
	raw_spin_lock(&stack->claims->lock);
	index = find(&visit, stack, slot, true);
	if (index >= 0) {
		__set_bit(index, stack->claims->in_use);
		if (memcmp(&visit.entries[index], &wanted, sizeof(wanted))) {
			kw_window_open(&window, stack->region, KW_WINDOW_WRITE);
			visit.entries[index] = wanted;
			kw_window_close(&window);
		}
	}
	raw_spin_unlock(&stack->claims->lock);
	if (likely(index >= 0))
		end(&visit);
	else
		end_badly(&visit, stack, "is full; raise its max-size");
}

static void report(const struct visit *visit, const struct kw_shadow_entry *saved)
{
	struct kw_incident incident = {
		.span = visit->span,
		.outcome = READ_ONCE(visit->span->audit) ? KW_KERNEL_AUDITED : KW_KERNEL_KILLED,
		.write = true,
		.returns = true,
		.address = (unsigned long)saved->slot,
		.target = (unsigned long)saved->slot,
		.ip = saved->slot[-2],
		.caller = saved->address,
	};

	kw_event_report(&incident);
}

void kw_shadow_check(const struct kw_shadow_stack *stack, unsigned long *slot, unsigned long rbp)
{
	struct kw_shadow_entry saved;
	struct visit visit;
	int index;

	if (!begin(&visit, stack))
		return;
	raw_spin_lock(&stack->claims->lock);
	index = find(&visit, stack, slot, false);
	if (index >= 0) {
		saved = visit.entries[index];
		__clear_bit(index, stack->claims->in_use);
	}
	raw_spin_unlock(&stack->claims->lock);
	if (unlikely(index < 0)) {
		end_badly(&visit, stack, "has no entry for this return");
	} else if (unlikely(saved.address != *slot || saved.rbp != rbp)) {
		report(&visit, &saved);
		end_badly(&visit, stack, saved.rbp != rbp ? "shows a changed frame pointer" :
							    "shows a changed return address");
	} else {
		end(&visit);
	}
}

int kw_shadow_start_for(struct kw_shadow_stack *stack, const char *name, struct module *user,
			const u8 *built)
{
	struct kw_region *region = kw_region_get_for(name, user);
	struct kw_shadow_claims *claims;
	struct kw_shadow_entry *entries;
	unsigned int count;
	size_t size;

	if (IS_ERR(region))
		return PTR_ERR(region);
	if (!built || *built != PLUGIN_VERSION) {
		pr_err("%s wasn't built for a shadow stack; add -fplugin=keywall_shadow.so, of this release\n",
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
	*stack = (struct kw_shadow_stack){ region, NULL, claims, count };
	/* A parameter's callback can run already. One that is under way would have no entry. */
	kernel_param_lock(user);
	/* Pairs with the load in begin(). */
	smp_store_release(&stack->entries, entries);
	kernel_param_unlock(user);
	return 0;
}
EXPORT_SYMBOL_GPL(kw_shadow_start_for);

/* The structure is read-only by now, so this writes through a mapping of its own. */
static bool forget_entries(const struct kw_shadow_stack *stack)
{
	struct page *page = vmalloc_to_page(&stack->entries);
	void *alias = vmap(&page, 1, VM_MAP, PAGE_KERNEL);

	if (!alias)
		return false;
	WRITE_ONCE(*(void **)(alias + offset_in_page(&stack->entries)), NULL);
	vunmap(alias);
	return true;
}

/* The callbacks of the module's parameters can still run afterwards. */
void kw_shadow_stop_for(const struct kw_shadow_stack *stack)
{
	if (!stack->entries || WARN(!forget_entries(stack), "a shadow stack stays in use\n"))
		return;
	synchronize_rcu();
	kvfree(stack->claims);
	kw_region_put(stack->region);
}
EXPORT_SYMBOL_GPL(kw_shadow_stop_for);
DECLARE_SHADOW_CALL(kw_shadow_enter);
EXPORT_SYMBOL_GPL(kw_shadow_enter);
DECLARE_SHADOW_CALL(kw_shadow_leave);
EXPORT_SYMBOL_GPL(kw_shadow_leave);
