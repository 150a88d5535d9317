// SPDX-License-Identifier: GPL-2.0
/*
 * Every key fault at a kernel address runs into a WARN_ON_ONCE. Once that has fired it does
 * nothing, but it still traps and searches the kernel's whole table of warnings, which is nine
 * tenths of the cost of a neighbour's access. So a spent one becomes a NOP while the module is
 * loaded.
 */
#include <linux/bug.h>
#include <linux/cpu.h>

#include "kernel.h"
#include "warning.h"

static const u8 trap[LEN_UD2] = { 0x0f, 0x0b };
static const u8 nop[LEN_UD2] = { 0x66, 0x90 };

static void *sites[4];
static unsigned int site_count;

static void patch_sites(const u8 *instruction)
{
	unsigned int i;

	cpus_read_lock();
	mutex_lock(kw_text_mutex);
	for (i = 0; i < site_count; i++)
		kw_call(text_poke)(sites[i], instruction, LEN_UD2, nop);
	mutex_unlock(kw_text_mutex);
	cpus_read_unlock();
}

void kw_warning_bypass(void)
{
	const unsigned short spent = BUGFLAG_WARNING | BUGFLAG_ONCE | BUGFLAG_DONE;
	const struct bug_entry *bug = NULL;

	while ((bug = kw_next_fault_bug(bug)) && site_count < ARRAY_SIZE(sites)) {
		void *site = offset_to_ptr(&bug->bug_addr_disp);

		if ((bug->flags & spent) == spent && !memcmp(site, trap, sizeof(trap)))
			sites[site_count++] = site;
	}
	patch_sites(nop);
}

void kw_warning_restore(void)
{
	patch_sites(trap);
}
