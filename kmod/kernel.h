/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_KERNEL_H
#define KEYWALL_KERNEL_H

#include <linux/mm.h>
#include <linux/module.h>
#include <linux/static_call.h>
#include <linux/version.h>
#include <asm/insn.h>

#define KW_LINUX(major, minor) \
	(LINUX_VERSION_MAJOR == (major) && LINUX_VERSION_PATCHLEVEL == (minor))

#if !KW_LINUX(6, 1) && !KW_LINUX(6, 12) && !KW_LINUX(7, 3)
#error "keywall: unknown kernel; the module's hooks are vetted for Linux 6.1, 6.12 and 7.3 only"
#endif
#if !defined(CONFIG_X86_64) || !defined(CONFIG_X86_INTEL_MEMORY_PROTECTION_KEYS)
#error "keywall: the kernel must be for x86-64, with CONFIG_X86_INTEL_MEMORY_PROTECTION_KEYS"
#endif
#if !defined(CONFIG_KALLSYMS_ALL) || !defined(CONFIG_KPROBES) || \
	!defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS) || !defined(CONFIG_PREEMPT_NOTIFIERS) || \
	!defined(CONFIG_DEBUG_BUGVERBOSE) || !defined(CONFIG_STRICT_MODULE_RWX)
#error "keywall: the kernel lacks an option that docs/kernel.md lists"
#endif
#if defined(CONFIG_CFI_CLANG) || defined(CONFIG_CFI) || !defined(CONFIG_HAVE_STATIC_CALL)
#error "keywall: the module satisfies IBT by static calls, and can't satisfy FineIBT or kCFI"
#endif

/*
 * The kernel's unexported functions. Under IBT most of them can't be the target of an indirect
 * branch, so each is a static call, which is patched into a direct one: kw_call(name)(arguments).
 */
DECLARE_STATIC_CALL(kw_change_page_attr_set_clr,
		    int(unsigned long *address, int pages, pgprot_t set, pgprot_t clear, int split,
			int flags, struct page **array));
#if LINUX_VERSION_MAJOR < 7
DECLARE_STATIC_CALL(kw_arch_set_user_pkey_access,
		    int(struct task_struct *task, int pkey, unsigned long rights));
#define kw_set_pkey_rights(pkey, rights) kw_call(arch_set_user_pkey_access)(current, pkey, rights)
#define KW_TEXT_POKE "text_poke_bp"
#else
DECLARE_STATIC_CALL(kw_arch_set_user_pkey_access, int(int pkey, unsigned long rights));
#define kw_set_pkey_rights(pkey, rights) kw_call(arch_set_user_pkey_access)(pkey, rights)
#define KW_TEXT_POKE "smp_text_poke_single"
#endif
DECLARE_STATIC_CALL(kw_insn_decode,
		    int(struct insn *insn, const void *bytes, int size, enum insn_mode mode));
DECLARE_STATIC_CALL(kw_search_exception_tables,
		    const struct exception_table_entry *(unsigned long ip));
DECLARE_STATIC_CALL(kw_find_module, struct module *(const char *name));
DECLARE_STATIC_CALL(kw_ftrace_location, unsigned long(unsigned long ip));
DECLARE_STATIC_CALL(kw_text_poke,
		    void(void *address, const void *bytes, size_t size, const void *meanwhile));
DECLARE_STATIC_CALL(kw_cr4_update_irqsoff, void(unsigned long set, unsigned long clear));

#define kw_call(name) static_call(kw_##name)

struct kw_range {
	unsigned long start;
	unsigned long end;
};

static inline bool kw_range_has(struct kw_range range, unsigned long address)
{
	return address >= range.start && address < range.end;
}

static inline bool kw_ranges_overlap(struct kw_range a, struct kw_range b)
{
	return a.start < b.end && b.start < a.end;
}

static inline struct kw_range kw_range_pages(struct kw_range range)
{
	return (struct kw_range){ range.start & PAGE_MASK, PAGE_ALIGN(range.end) };
}

/* The kernel's lock for patching text. */
extern struct mutex *kw_text_mutex;

int kw_kernel_init(void);

/* A symbol from the list in kernel.c, up to the next one. Empty, and logged, if it isn't there. */
struct kw_range kw_kernel_symbol(const char *name);

/* Whether @ip is in one of the kernel's functions that have reason to read its text. */
bool kw_kernel_reads_text(unsigned long ip);

/* The warnings and assertions of the kernel's fault handler, from NULL to NULL. */
const struct bug_entry *kw_next_fault_bug(const struct bug_entry *previous);

struct kw_range kw_module_text(const struct module *module);
struct kw_range kw_module_data(const struct module *module);

#endif
