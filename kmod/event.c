// SPDX-License-Identifier: GPL-2.0
/* Events and counts. Events wait here while no daemon runs; when there is no room, new ones go. */
#include <linux/cred.h>
#include <linux/irq_work.h>
#include <linux/kfifo.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>

#include "event.h"

static struct {
	atomic64_t violations;
	atomic64_t neighbours;
	atomic64_t permitted;
} counts[KW_KERNEL_PKEYS];

static DECLARE_KFIFO(queue, struct kw_kernel_event, 256);
/* A kfifo needs no lock between one writer and one reader. */
static DEFINE_RAW_SPINLOCK(write_lock);
static DEFINE_MUTEX(read_lock);
static DECLARE_WAIT_QUEUE_HEAD(readers);
static atomic64_t lost;

/* The last violation that was queued, under write_lock. */
static struct {
	pid_t pid;
	unsigned long ip;
	unsigned long page;
	unsigned long time;
} last;

/* The last event that was queued, under write_lock: it is too large for a trap's stack. */
static struct kw_kernel_event latest;

/* Not from the fault itself, where the scheduler's or the console's locks may be held. */
static void announce(struct irq_work *work)
{
	struct kw_kernel_event event;
	unsigned long flags;
	const char *access;

	raw_spin_lock_irqsave(&write_lock, flags);
	event = latest;
	raw_spin_unlock_irqrestore(&write_lock, flags);

	wake_up_interruptible(&readers);
	access = event.write ? "write" : "read";
	/* The canary's region has no name. */
	if (event.outcome != KW_KERNEL_CHANGED && event.region[0])
		pr_warn_ratelimited("%s a %s in \"%s\" by %s, pid %u\n",
				    event.outcome == KW_KERNEL_AUDITED ? "let through" : "stopped",
				    event.returns ? "changed return" : access, event.region,
				    event.function, event.pid);
}

static struct irq_work wake_work = IRQ_WORK_INIT(announce);

/* A loop over a region faults on every round. One event tells of it. */
static bool repeats_last(const struct kw_incident *incident)
{
	if (last.pid == current->pid && last.ip == incident->ip &&
	    last.page == (incident->address & PAGE_MASK) && time_before(jiffies, last.time + HZ))
		return true;
	last.pid = current->pid;
	last.ip = incident->ip;
	last.page = incident->address & PAGE_MASK;
	last.time = jiffies;
	return false;
}

static void describe(struct kw_kernel_event *event, const struct kw_incident *incident)
{
	memset(event, 0, sizeof(*event));
	event->time = ktime_get_real_fast_ns();
	event->address = incident->address;
	event->outcome = incident->outcome;
	event->write = incident->write;
	event->returns = incident->returns;
	event->alias = incident->address != incident->target;
	event->pkey = incident->span->pkey;
	strscpy(event->region, incident->span->region, sizeof(event->region));
	if (in_task()) {
		event->pid = task_tgid_nr(current);
		event->uid = from_kuid_munged(&init_user_ns, current_uid());
		strscpy(event->comm, current->comm, sizeof(event->comm));
	}
	if (incident->span->kind != KW_SPAN_HEAP)
		snprintf(event->object, sizeof(event->object), "%pS", (void *)incident->target);
	snprintf(event->function, sizeof(event->function), "%pS", (void *)incident->ip);
	if (incident->caller)
		snprintf(event->caller, sizeof(event->caller), "%pB", (void *)incident->caller);
}

void kw_event_report(const struct kw_incident *incident)
{
	bool violation = incident->outcome != KW_KERNEL_CHANGED;
	unsigned long flags;

	if (violation)
		atomic64_inc(&counts[incident->span->pkey].violations);

	if (!in_nmi()) {
		raw_spin_lock_irqsave(&write_lock, flags);
	} else if (!raw_spin_trylock_irqsave(&write_lock, flags)) {
		atomic64_inc(&lost);
		return;
	}
	if (!violation || !repeats_last(incident)) {
		if (kfifo_is_full(&queue)) {
			atomic64_inc(&lost);
		} else {
			describe(&latest, incident);
			kfifo_in(&queue, &latest, 1);
			irq_work_queue(&wake_work);
		}
	}
	raw_spin_unlock_irqrestore(&write_lock, flags);
}

void kw_event_count_neighbour(unsigned int pkey)
{
	atomic64_inc(&counts[pkey].neighbours);
}

void kw_event_count_permitted(unsigned int pkey)
{
	atomic64_inc(&counts[pkey].permitted);
}

void kw_events_reset_counts(unsigned int pkey)
{
	atomic64_set(&counts[pkey].violations, 0);
	atomic64_set(&counts[pkey].neighbours, 0);
	atomic64_set(&counts[pkey].permitted, 0);
}

void kw_events_describe(struct kw_kernel_state *state)
{
	unsigned int pkey;

	state->events_lost = atomic64_read(&lost);
	for (pkey = 0; pkey < KW_KERNEL_PKEYS; pkey++) {
		state->keys[pkey].violations = atomic64_read(&counts[pkey].violations);
		state->keys[pkey].neighbours = atomic64_read(&counts[pkey].neighbours);
		state->keys[pkey].permitted = atomic64_read(&counts[pkey].permitted);
	}
}

ssize_t kw_events_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	unsigned int copied = 0;
	int error = 0;

	if (size < sizeof(struct kw_kernel_event))
		return -EINVAL;
	while (!copied && !error) {
		if (kfifo_is_empty(&queue) && (file->f_flags & O_NONBLOCK))
			return -EAGAIN;
		if (wait_event_interruptible(readers, !kfifo_is_empty(&queue)) ||
		    mutex_lock_interruptible(&read_lock))
			return -ERESTARTSYS;
		error = kfifo_to_user(&queue, buffer, size, &copied);
		mutex_unlock(&read_lock);
	}
	return copied ? (ssize_t)copied : error;
}

__poll_t kw_events_poll(struct file *file, poll_table *table)
{
	poll_wait(file, &readers, table);
	return kfifo_is_empty(&queue) ? 0 : EPOLLIN | EPOLLRDNORM;
}

void kw_events_flush(void)
{
	irq_work_sync(&wake_work);
	INIT_KFIFO(queue);
}
