// SPDX-License-Identifier: GPL-2.0
/*
 * IskiOS's protection keys for the kernel: a region's pages are user pages, so PKRU governs them.
 *
 * Page-table isolation hides them from user mode, and SMAP from all kernel code but that which
 * copies to or from user memory. The key stops that code too, provided that it is closed; and since
 * a process can open any key, each system call closes it again.
 */
#include <linux/tracepoint.h>
#include <asm/cpufeature.h>
#include <asm/special_insns.h>

#include "pkk.h"

static u32 closed;
static struct tracepoint *sys_enter;

const char *kw_pkk_obstacle(void)
{
	if (!boot_cpu_has(X86_FEATURE_PTI))
		return "page-table isolation, without which user mode could reach a region; boot with pti=on";
	if (!boot_cpu_has(X86_FEATURE_SMAP))
		return "SMAP, without which interrupts would run with a process's rights";
	return NULL;
}

void kw_pkk_reset(void)
{
	u32 rights = rdpkru();
	u32 wanted = rights | READ_ONCE(closed);

	if (unlikely(wanted != rights))
		wrpkru(wanted);
}

static void enter_system_call(void *unused, struct pt_regs *regs, long number)
{
	kw_pkk_reset();
}

static void find_sys_enter(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sys_enter"))
		sys_enter = tracepoint;
}

int kw_pkk_set_closed(u32 rights)
{
	if (rights && !closed) {
		int error = -EOPNOTSUPP;

		for_each_kernel_tracepoint(find_sys_enter, NULL);
		if (sys_enter)
			error = tracepoint_probe_register(sys_enter, enter_system_call, NULL);
		if (error)
			return error;
	} else if (!rights && closed) {
		tracepoint_probe_unregister(sys_enter, enter_system_call, NULL);
		tracepoint_synchronize_unregister();
	}
	WRITE_ONCE(closed, rights);
	return 0;
}
