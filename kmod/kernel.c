// SPDX-License-Identifier: GPL-2.0
/* Everything that the module knows about the kernel by name, found in one pass over kallsyms. */
#include <linux/kprobes.h>
#include <linux/string.h>

#include "kernel.h"

#define DEFINE_CALL(name) DEFINE_STATIC_CALL_NULL(kw_##name, STATIC_CALL_TRAMP(kw_##name))

DEFINE_CALL(change_page_attr_set_clr);
DEFINE_CALL(arch_set_user_pkey_access);
DEFINE_CALL(insn_decode);
DEFINE_CALL(search_exception_tables);
DEFINE_CALL(find_module);
DEFINE_CALL(ftrace_location);
DEFINE_CALL(text_poke);
DEFINE_CALL(cr4_update_irqsoff);

/* clang-format off */
static const char *const names[] = {
	/* Called. */
	"change_page_attr_set_clr", "arch_set_user_pkey_access", "insn_decode",
	"search_exception_tables", "find_module", "ftrace_location", KW_TEXT_POKE,
	"cr4_update_irqsoff",
	/* Vetted. */
	"modprobe_path", "core_pattern", "poweroff_cmd",
	/* Hooked. */
	"__x64_sys_pkey_alloc", "__ia32_sys_pkey_alloc", "__execute_only_pkey",
	"__arch_override_mprotect_pkey", "bad_area_nosemaphore", "spurious_kernel_fault",
	"proc_dostring", "register_kprobe",
	/* Read. */
	"panic_on_warn", "text_mutex", "_stext", "_etext", "__entry_text_start", "__entry_text_end",
	"__noinstr_text_start", "__noinstr_text_end", "__start___bug_table", "__stop___bug_table",
};

/* These read text without text_mutex. Each kernel has only some; a compiler's clones count too. */
static const char *const text_readers[] = {
	/* Traps that look at their own instruction. */
	"handle_bug", "report_bug", "is_prefetch", "exc_general_protection", "kprobe_int3_handler",
	"show_opcodes",
	/* Tracing. */
	"arch_ftrace_update_trampoline", "arch_ftrace_trampoline_func", "arch_adjust_kprobe_addr",
	"bpf_arch_text_poke", "__bpf_arch_text_poke", "arch_prepare_bpf_trampoline",
	"__arch_prepare_bpf_trampoline", "get_entry_ip", "kprobe_multi_link_handler",
	"kprobe_multi_link_exit_handler",
	/* perf's branch records and precise samples. */
	"get_branch_type", "intel_pmu_pebs_fixup_ip",
	/* Loading a module, and starting another kernel. */
	"module_finalize", "machine_kexec", "machine_kexec_prepare",
};
/* clang-format on */

struct mutex *kw_text_mutex __ro_after_init;
static const struct bug_entry *first_bug __ro_after_init;
static const struct bug_entry *end_of_bugs __ro_after_init;
static struct kw_range symbols[ARRAY_SIZE(names)] __ro_after_init;
static struct kw_range readers[3 * ARRAY_SIZE(text_readers)] __ro_after_init;
static unsigned int reader_count __ro_after_init;

/* Symbols come in order of address, so each ends those that began before it. */
struct walk {
	struct kw_range *open[8];
	unsigned int open_count;
	int error;
};

static void begin_range(struct walk *walk, struct kw_range *range, unsigned long address)
{
	range->start = address;
	range->end = address + 1;
	if (walk->open_count < ARRAY_SIZE(walk->open))
		walk->open[walk->open_count++] = range;
}

static bool is_clone_of(const char *name, const char *function)
{
	size_t length = name[0] == function[0] ? str_has_prefix(name, function) : 0;

	return length && (!name[length] || name[length] == '.');
}

#if KW_LINUX(6, 1)
static int visit(void *data, const char *name, struct module *module, unsigned long address)
#else
static int visit(void *data, const char *name, unsigned long address)
#endif
{
	struct walk *walk = data;
	unsigned int i;

	while (walk->open_count && walk->open[walk->open_count - 1]->start < address)
		walk->open[--walk->open_count]->end = address;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		if (name[0] != names[i][0] || strcmp(name, names[i]))
			continue;
		if (symbols[i].start) {
			pr_err("unknown kernel: it has two symbols named %s\n", name);
			walk->error = -ENOTUNIQ;
		}
		begin_range(walk, &symbols[i], address);
	}
	for (i = 0; i < ARRAY_SIZE(text_readers); i++) {
		if (is_clone_of(name, text_readers[i]) && reader_count < ARRAY_SIZE(readers))
			begin_range(walk, &readers[reader_count++], address);
	}
	return 0;
}

typedef int each_symbol_fn(typeof(visit) *visitor, void *data);
DEFINE_STATIC_CALL_NULL(kw_each_symbol, each_symbol_fn);

/* A kprobe that is never armed is the one exported way from a name to an address. */
static int find_symbols(void)
{
	struct kprobe probe = {
		.symbol_name = "kallsyms_on_each_symbol",
		.flags = KPROBE_FLAG_DISABLED,
	};
	struct walk walk = {};
	int error = register_kprobe(&probe);

	if (error) {
		pr_err("unknown kernel: can't find %s (error %d)\n", probe.symbol_name, error);
		return error;
	}
	static_call_update(kw_each_symbol, (each_symbol_fn *)probe.addr);
	unregister_kprobe(&probe);
	static_call(kw_each_symbol)(visit, &walk);
	return walk.error;
}

struct kw_range kw_kernel_symbol(const char *name)
{
	int i = match_string(names, ARRAY_SIZE(names), name);

	if (i >= 0 && symbols[i].start)
		return symbols[i];
	pr_err("unknown kernel: it has no symbol %s\n", name);
	return (struct kw_range){};
}

bool kw_kernel_reads_text(unsigned long ip)
{
	unsigned int i;

	for (i = 0; i < reader_count; i++) {
		if (kw_range_has(readers[i], ip))
			return true;
	}
	return false;
}

static int bind_call(const char *name, struct static_call_key *key, void *trampoline)
{
	void *function = (void *)kw_kernel_symbol(name).start;

	if (!function)
		return -EOPNOTSUPP;
	__static_call_update(key, trampoline, function);
	return 0;
}

#define BIND_AS(name, symbol) \
	bind_call(symbol, &STATIC_CALL_KEY(kw_##name), STATIC_CALL_TRAMP_ADDR(kw_##name))
#define BIND(name) BIND_AS(name, #name)

int kw_kernel_init(void)
{
	int error = find_symbols();

	error = error ?: BIND(change_page_attr_set_clr) ?: BIND(arch_set_user_pkey_access);
	error = error ?: BIND(insn_decode) ?: BIND(search_exception_tables);
	error = error ?: BIND(find_module) ?: BIND(ftrace_location) ?: BIND(cr4_update_irqsoff);
	error = error ?: BIND_AS(text_poke, KW_TEXT_POKE);
	if (error)
		return error;

	kw_text_mutex = (void *)kw_kernel_symbol("text_mutex").start;
	first_bug = (void *)kw_kernel_symbol("__start___bug_table").start;
	end_of_bugs = (void *)kw_kernel_symbol("__stop___bug_table").start;
	return kw_text_mutex && first_bug && end_of_bugs ? 0 : -EOPNOTSUPP;
}

const struct bug_entry *kw_next_fault_bug(const struct bug_entry *previous)
{
	const struct bug_entry *bug;

	for (bug = previous ? previous + 1 : first_bug; bug < end_of_bugs; bug++) {
		if (strstr(offset_to_ptr(&bug->file_disp), "arch/x86/mm/fault.c"))
			return bug;
	}
	return NULL;
}

static struct kw_range part_of(const void *base, unsigned int from, unsigned int to)
{
	return (struct kw_range){ (unsigned long)base + from, (unsigned long)base + to };
}

struct kw_range kw_module_text(const struct module *module)
{
#if KW_LINUX(6, 1)
	return part_of(module->core_layout.base, 0, module->core_layout.text_size);
#else
	return part_of(module->mem[MOD_TEXT].base, 0, module->mem[MOD_TEXT].size);
#endif
}

struct kw_range kw_module_data(const struct module *module)
{
#if KW_LINUX(6, 1)
	const struct module_layout *layout = &module->core_layout;

	return part_of(layout->base, layout->ro_after_init_size, layout->size);
#else
	return part_of(module->mem[MOD_DATA].base, 0, module->mem[MOD_DATA].size);
#endif
}
