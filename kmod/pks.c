// SPDX-License-Identifier: GPL-2.0
/* Protection keys for supervisor pages. Linux leaves them off, so the register is all ours. */
#include <linux/cpuhotplug.h>
#include <linux/smp.h>
#include <linux/syscore_ops.h>
#include <linux/version.h>
#include <asm/processor.h>
#if LINUX_VERSION_MAJOR >= 7
#include <asm/cpuid/api.h>
#endif

#include "kernel.h"
#include "pks.h"
#include "rights.h"

#define CPUID_7_ECX_PKS BIT(31)
#define CR4_PKS BIT(24)

static u32 closed;
static DEFINE_PER_CPU(bool, text_open);
static enum cpuhp_state hotplug_state;

bool kw_pks_present(void)
{
	return boot_cpu_data.cpuid_level >= 7 && (cpuid_ecx(7) & CPUID_7_ECX_PKS);
}

void kw_pks_reset(void)
{
	u32 rights = READ_ONCE(closed);

	if (this_cpu_read(text_open))
		rights = kw_rights_opened(rights, KW_KERNEL_TEXT_PKEY, false);
	native_wrmsr(KW_MSR_PKRS, rights, 0);
}

void kw_pks_open_text(bool open)
{
	unsigned long flags;

	local_irq_save(flags);
	this_cpu_write(text_open, open);
	kw_pks_reset();
	local_irq_restore(flags);
}

static void reset_cpu(void *unused)
{
	kw_pks_reset();
}

/* Windows and steps keep interrupts off, so the call can't land in one. */
void kw_pks_set_closed(u32 rights)
{
	WRITE_ONCE(closed, rights);
	on_each_cpu(reset_cpu, NULL, true);
}

static int enable_cpu(unsigned int cpu)
{
	unsigned long flags;

	if (!kw_pks_present())
		return -ENODEV;
	local_irq_save(flags);
	kw_pks_reset();
	kw_call(cr4_update_irqsoff)(CR4_PKS, 0);
	local_irq_restore(flags);
	return 0;
}

static void disable_cpu(void *unused)
{
	kw_call(cr4_update_irqsoff)(0, CR4_PKS);
}

/* On resume the boot CPU gets its CR4 back, but not its rights. The others come by hotplug. */
#ifdef KW_HAVE_STRUCT_SYSCORE
static const struct syscore_ops resume_ops = { .resume = reset_cpu };
static struct syscore resume = { .ops = &resume_ops };
#else
static struct syscore_ops resume = { .resume = kw_pks_reset };
#define register_syscore register_syscore_ops
#define unregister_syscore unregister_syscore_ops
#endif

int kw_pks_start(void)
{
	int state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "keywall:online", enable_cpu, NULL);

	if (state < 0) {
		on_each_cpu(disable_cpu, NULL, true);
		pr_err("can't turn PKS on for every CPU (error %d)\n", state);
		return state;
	}
	hotplug_state = state;
	register_syscore(&resume);
	return 0;
}

void kw_pks_stop(void)
{
	unregister_syscore(&resume);
	cpuhp_remove_state_nocalls(hotplug_state);
	on_each_cpu(disable_cpu, NULL, true);
}
