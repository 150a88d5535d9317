// SPDX-License-Identifier: GPL-2.0
/* The rights register of either back end, and windows. */
#include <linux/irqflags.h>
#include <asm/processor-flags.h>

#include "pkk.h"
#include "pks.h"
#include "rights.h"

enum kw_kernel_backend kw_backend __ro_after_init;

int kw_rights_start(void)
{
	if (kw_pks_present()) {
		kw_backend = KW_KERNEL_BACKEND_PKS;
		return kw_pks_start();
	}
	if (!kw_pkk_obstacle())
		kw_backend = KW_KERNEL_BACKEND_PKK;
	return 0;
}

void kw_rights_stop(void)
{
	if (kw_backend == KW_KERNEL_BACKEND_PKS)
		kw_pks_stop();
}

u32 kw_rights_get(void)
{
	return kw_backend == KW_KERNEL_BACKEND_PKS ? __rdmsr(KW_MSR_PKRS) : rdpkru();
}

void kw_rights_set(u32 rights)
{
	/* No access may move across the change, and wrpkru() doesn't tell the compiler so. */
	barrier();
	if (kw_backend == KW_KERNEL_BACKEND_PKS)
		native_wrmsr(KW_MSR_PKRS, rights, 0);
	else
		wrpkru(rights);
	barrier();
}

void kw_rights_reset(void)
{
	if (kw_backend == KW_KERNEL_BACKEND_PKS)
		kw_pks_reset();
	else
		kw_pkk_reset();
}

int kw_rights_set_closed(u32 rights)
{
	if (kw_backend != KW_KERNEL_BACKEND_PKS)
		return kw_pkk_set_closed(rights);
	kw_pks_set_closed(rights);
	return 0;
}

/* Not stac(): objtool holds that to one function, and a window spans calls. */
static void set_alignment_check(bool on)
{
	unsigned long flags = native_save_fl() & ~X86_EFLAGS_AC;

	if (on)
		flags |= X86_EFLAGS_AC;
	asm volatile("push %0; popf" : : "r"(flags) : "memory", "cc");
}

/* Interrupts go off because their handlers would inherit the rights, as would the next task. */
void kw_window_open_pkey(struct kw_window *window, unsigned int pkey, bool write)
{
	local_irq_save(window->flags);
	window->rights = kw_rights_get();
	/* PKK turns SMAP off, and then only their keys guard the other regions. */
	if (kw_backend == KW_KERNEL_BACKEND_PKK && !(window->flags & X86_EFLAGS_AC)) {
		kw_pkk_reset();
		set_alignment_check(true);
	}
	kw_rights_set(kw_rights_opened(kw_rights_get(), pkey, write));
}

void kw_window_close(const struct kw_window *window)
{
	if (kw_backend == KW_KERNEL_BACKEND_PKK)
		set_alignment_check(window->flags & X86_EFLAGS_AC);
	kw_rights_set(window->rights);
	local_irq_restore(window->flags);
}
EXPORT_SYMBOL_GPL(kw_window_close);
