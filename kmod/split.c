// SPDX-License-Identifier: GPL-2.0
/*
 * The range split: processes get no reserved key.
 *
 * A reserved key is never marked in a process's allocation map. So pkey_free and pkey_mprotect
 * refuse it by themselves, on every ABI, and only the places that allocate need a hook.
 */
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/pkeys.h>
#include <linux/sched/signal.h>

#include "hook.h"
#include "kernel.h"
#include "split.h"

/* Written under the policy's lock, and read under RCU. */
static u16 reserved;

static int refuse_to_set(const char *value, const struct kernel_param *parameter)
{
	return -EPERM;
}

static const struct kernel_param_ops shown_only = { .set = refuse_to_set, .get = param_get_ushort };
module_param_cb(reserved_pkeys, &shown_only, &reserved, 0444);
MODULE_PARM_DESC(reserved_pkeys, "Shows the mask of keys that the policy keeps from processes");

/* The caller holds the mmap lock for writing. */
static int take_pkey(struct mm_struct *mm)
{
	int pkey = -1;
	u16 available;

	rcu_read_lock();
	available = ~(mm_pkey_allocation_map(mm) | READ_ONCE(reserved));
	if (available) {
		pkey = __ffs(available);
		mm_set_pkey_allocated(mm, pkey);
	}
	rcu_read_unlock();
	return pkey;
}

static long allocate(unsigned long flags, unsigned long rights)
{
	struct mm_struct *mm = current->mm;
	int pkey, error;

	if (flags || (rights & ~PKEY_ACCESS_MASK))
		return -EINVAL;

	mmap_write_lock(mm);
	pkey = take_pkey(mm);
	error = pkey < 0 ? -ENOSPC : kw_set_pkey_rights(pkey, rights);
	if (error && pkey >= 0)
		mm_set_pkey_free(mm, pkey);
	mmap_write_unlock(mm);
	return error ?: pkey;
}

/* x32 enters here too. */
static long pkey_alloc_x64(const struct pt_regs *regs)
{
	long result = allocate(regs->di, regs->si);

	kw_hook_leave();
	return result;
}

static long pkey_alloc_ia32(const struct pt_regs *regs)
{
	long result = allocate((u32)regs->bx, (u32)regs->cx);

	kw_hook_leave();
	return result;
}

/* The kernel allocates this key on first use, unless it finds that done. */
static bool take_execute_only_pkey(struct mm_struct *mm)
{
	if (mm->context.execute_only_pkey == -1)
		mm->context.execute_only_pkey = take_pkey(mm);
	return mm->context.execute_only_pkey != -1;
}

static int pkey_for_mmap(struct mm_struct *mm);
DEFINE_STATIC_CALL_NULL(kw_pkey_for_mmap, pkey_for_mmap);

static int pkey_for_mmap(struct mm_struct *mm)
{
	int pkey = take_execute_only_pkey(mm) ? static_call(kw_pkey_for_mmap)(mm) : -1;

	kw_hook_leave();
	return pkey;
}

/* The compiler may have put a copy of __execute_only_pkey() inside this one. */
static int pkey_for_mprotect(struct vm_area_struct *vma, int prot, int pkey);
DEFINE_STATIC_CALL_NULL(kw_pkey_for_mprotect, pkey_for_mprotect);

static int pkey_for_mprotect(struct vm_area_struct *vma, int prot, int pkey)
{
	if (take_execute_only_pkey(vma->vm_mm))
		pkey = static_call(kw_pkey_for_mprotect)(vma, prot, pkey);
	else
		pkey = vma_pkey(vma);
	kw_hook_leave();
	return pkey;
}

static bool asks_for_execute_only(const struct pt_regs *arguments)
{
	return (int)arguments->si == PROT_EXEC && (int)arguments->dx == -1;
}

static struct kw_hook x64_hook = { .name = "__x64_sys_pkey_alloc", .replacement = pkey_alloc_x64 };

static struct kw_hook ia32_hook = {
	.name = "__ia32_sys_pkey_alloc",
	.replacement = pkey_alloc_ia32,
};

static struct kw_hook mmap_hook = {
	.name = "__execute_only_pkey",
	.replacement = pkey_for_mmap,
	KW_HOOK_ORIGINAL(kw_pkey_for_mmap),
};

static struct kw_hook mprotect_hook = {
	.name = "__arch_override_mprotect_pkey",
	.replacement = pkey_for_mprotect,
	.wants = asks_for_execute_only,
	KW_HOOK_ORIGINAL(kw_pkey_for_mprotect),
};

int kw_split_add_hooks(void)
{
	int error = kw_hook_add(&x64_hook) ?: kw_hook_add(&mmap_hook);

	if (!error && IS_ENABLED(CONFIG_IA32_EMULATION))
		error = kw_hook_add(&ia32_hook);
	return error ?: kw_hook_add(&mprotect_hook);
}

static int test_mmap_hook(struct mm_struct *mm)
{
	int before, error;

	mmap_write_lock(mm);
	before = mm->context.execute_only_pkey;
	error = KW_HOOK_TEST(&mmap_hook, (long)mm);
	if (mm->context.execute_only_pkey != before) {
		mm_set_pkey_free(mm, mm->context.execute_only_pkey);
		mm->context.execute_only_pkey = before;
	}
	mmap_write_unlock(mm);
	return error;
}

int kw_split_test_hooks(void)
{
	struct pt_regs bad_flags = { .di = 1, .bx = 1 };
	int error = KW_HOOK_TEST(&x64_hook, (long)&bad_flags);

	if (!error && IS_ENABLED(CONFIG_IA32_EMULATION))
		error = KW_HOOK_TEST(&ia32_hook, (long)&bad_flags);
	/* Given a key, it returns that without looking at the mapping. */
	error = error ?: KW_HOOK_TEST(&mprotect_hook, 0, PROT_NONE, 0);
	return error ?: test_mmap_hook(current->mm);
}

void kw_split_reserve(u16 pkeys)
{
	u16 added = pkeys & ~reserved;

	WRITE_ONCE(reserved, pkeys);
	if (added)
		synchronize_rcu();
}

/* The leader may have exited and left its threads running. */
static u16 pkeys_of(struct task_struct *process)
{
	struct task_struct *thread;
	u16 pkeys = 0;

	for_each_thread(process, thread) {
		task_lock(thread);
		if (thread->mm)
			pkeys = READ_ONCE(mm_pkey_allocation_map(thread->mm));
		task_unlock(thread);
		if (pkeys)
			break;
	}
	return pkeys;
}

unsigned int kw_split_holders(u16 pkeys, struct kw_kernel_holder *holders, unsigned int capacity)
{
	struct task_struct *process;
	unsigned int count = 0;

	if (!pkeys)
		return 0;

	rcu_read_lock();
	for_each_process(process) {
		u16 held = process->flags & PF_KTHREAD ? 0 : pkeys_of(process) & pkeys;

		if (!held)
			continue;
		if (count < capacity) {
			holders[count].pid = task_tgid_vnr(process);
			holders[count].pkeys = held;
			get_task_comm(holders[count].comm, process);
		}
		count++;
	}
	rcu_read_unlock();
	return count;
}
