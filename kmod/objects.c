// SPDX-License-Identifier: GPL-2.0
/* Objects that exist already: the kernel's vetted symbols, and the variables of modules. */
#include <linux/elf.h>

#include "objects.h"
#include "refusal.h"
#include "span.h"

static int stage_vetted(const char *name, const struct kw_kernel_region *region,
			struct list_head *staged, struct kw_kernel_refusal *refusal)
{
	struct kw_range object;
	struct kw_span *span;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(kw_kernel_vetted) && strcmp(kw_kernel_vetted[i].name, name); i++)
		;
	if (i == ARRAY_SIZE(kw_kernel_vetted))
		return kw_refuse(refusal, -EINVAL, "%s is not a vetted symbol", name);
	if (!region->read_only)
		return kw_refuse(refusal, -EINVAL,
				 "the kernel reads %s, so its region must be read-only", name);
	object = kw_kernel_symbol(name);
	if (object.end - object.start < kw_kernel_vetted[i].size)
		return kw_refuse(refusal, -EOPNOTSUPP, "this kernel has no %s of %u bytes", name,
				 kw_kernel_vetted[i].size);
	object.end = object.start + kw_kernel_vetted[i].size;

	span = kw_span_stage(staged, KW_SPAN_OBJECTS, object, 1);
	if (!span)
		return kw_refuse(refusal, -ENOMEM, "no memory for %s", name);
	kw_span_set_region(span, region);
	span->objects[0] = object;
	return 0;
}

/*
 * Counts the module's variables that are called @name, or all of them if that is empty, and widens
 * @extent around them. The kernel's own record of the module lies among them, and isn't one.
 */
static unsigned int find_variables(const struct module *module, const char *name,
				   struct kw_range *extent, struct kw_range *found)
{
	const struct mod_kallsyms *table = &module->core_kallsyms;
	struct kw_range data = kw_module_data(module);
	unsigned int i, count = 0;

	for (i = 0; i < table->num_symtab; i++) {
		const Elf_Sym *symbol = &table->symtab[i];
		struct kw_range object = { symbol->st_value, symbol->st_value + symbol->st_size };

		if (ELF_ST_TYPE(symbol->st_info) != STT_OBJECT || !symbol->st_size ||
		    !kw_range_has(data, object.start) || object.end > data.end ||
		    kw_range_has(object, (unsigned long)module))
			continue;
		if (name[0] && strcmp(name, table->strtab + symbol->st_name))
			continue;
		extent->start = min(extent->start, object.start);
		extent->end = max(extent->end, object.end);
		if (found)
			found[count] = object;
		count++;
	}
	return count;
}

int kw_objects_stage(const struct kw_kernel_rule *rule, const struct kw_kernel_region *region,
		     const struct module *module, struct list_head *staged,
		     struct kw_kernel_refusal *refusal)
{
	struct kw_range extent = { ULONG_MAX, 0 };
	struct kw_span *span;
	unsigned int count;

	if (!module)
		return stage_vetted(rule->symbol, region, staged, refusal);

	count = find_variables(module, rule->symbol, &extent, NULL);
	if (!count)
		return kw_refuse(refusal, -ENOENT, "module %s has no writable variable%s%s",
				 rule->module, rule->symbol[0] ? " named " : "", rule->symbol);
	span = kw_span_stage(staged, KW_SPAN_OBJECTS, extent, count);
	if (!span)
		return kw_refuse(refusal, -ENOMEM, "no memory for the data of %s", rule->module);
	kw_span_set_region(span, region);
	span->owner = kw_module_text(module);
	find_variables(module, rule->symbol, &extent, span->objects);
	return 0;
}
