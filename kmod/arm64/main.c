// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading on arm64. The module either passes its self-test or stays out. */
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/uaccess.h>
#include <linux/version.h>
#include <asm/cpufeature.h>

#include "key.h"
#include "slots.h"
#include "trap.h"

#if LINUX_VERSION_MAJOR != 6 || (LINUX_VERSION_PATCHLEVEL != 1 && LINUX_VERSION_PATCHLEVEL != 12)
#error "keywall: unknown kernel; the module's hook is vetted for Linux 6.1 and 6.12 only"
#endif
#if !defined(CONFIG_ARM64_PTR_AUTH) || !defined(CONFIG_KPROBES) || defined(CONFIG_CFI_CLANG) || \
	defined(CONFIG_CPU_BIG_ENDIAN) || \
	!(defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS) || defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS))
#error "keywall: the kernel's options are not those that docs/arm64.md lists"
#endif

static int check_machine(void)
{
	if (system_supports_address_auth() || system_supports_generic_auth()) {
		pr_err("this CPU has pointer authentication, and needs no module to sign\n");
		return -ENODEV;
	}
	if (system_supports_bti()) {
		pr_err("a patched function is no branch target; with arm64.nopauth, boot with arm64.nobti too\n");
		return -ENODEV;
	}
	return 0;
}

/* Runs the program at @page: a signature, and a check that must pass or must reach the handler. */
static bool checks_correctly(unsigned long page, u64 change)
{
	const u64 pointer = 0x123456789ab0;
	struct pt_regs regs = {};

	regs.pstate = PSR_MODE_EL0t;
	regs.pc = page;
	regs.sp = page + PAGE_SIZE;
	regs.regs[30] = pointer;
	kw_trap_raise(&regs);
	if (regs.regs[30] == pointer || regs.pc != page + AARCH64_INSN_SIZE)
		return false;
	regs.regs[30] ^= change;
	kw_trap_raise(&regs);
	return regs.regs[30] == pointer &&
	       regs.pc == (change ? kw_signer()->handler : page + 2 * AARCH64_INSN_SIZE);
}

/* Borrows the loading task, since a call is read from user memory. */
static int self_test(void)
{
	static const u32 program[] = { KW_SIGN_RETURN, KW_CHECK_RETURN };
	struct kw_signer *signer = kw_signer();
	unsigned long page;
	bool passed;

	page = vm_mmap(NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, 0);
	if (IS_ERR_VALUE(page))
		return page;
	get_random_bytes(&signer->key, sizeof(signer->key));
	kw_forget_recent(signer);
	signer->generation = kw_generation();
	signer->handler = page + sizeof(program) + AARCH64_INSN_SIZE;
	signer->flags = KW_SIGN_AUDIT;
	passed = !copy_to_user((void __user *)page, program, sizeof(program)) &&
		 checks_correctly(page, 0) && checks_correctly(page, BIT(63));
	memzero_explicit(signer, sizeof(*signer));
	vm_munmap(page, PAGE_SIZE);
	if (!passed)
		pr_err("unknown kernel: the hook doesn't sign and check\n");
	return passed ? 0 : -EOPNOTSUPP;
}

static int __init keywall_init(void)
{
	int error = check_machine() ?: kw_trap_start();

	if (error)
		return error;
	error = self_test() ?: kw_service_start();
	if (error) {
		kw_trap_stop();
		return error;
	}
	pr_info("ready to sign return addresses\n");
	return 0;
}

static void __exit keywall_exit(void)
{
	kw_trap_stop();
	kw_service_stop();
}

module_init(keywall_init);
module_exit(keywall_exit);

MODULE_DESCRIPTION("Pointer authentication of return addresses, for CPUs without it");
MODULE_LICENSE("GPL");
