// SPDX-License-Identifier: GPL-2.0
/* Decides each fault on a keyed page: a neighbour, a permitted access or a violation. */
#include <linux/pagemap.h>
#include <linux/uaccess.h>
#include <asm/trap_pf.h>

#include "fault.h"
#include "hook.h"
#include "pages.h"
#include "rights.h"
#include "step.h"
#include "text.h"
#include "violation.h"

/* From best to worst. Where spans overlap, the worst holds. */
enum verdict { UNCOVERED, NEIGHBOUR, PERMITTED, VIOLATION };

struct fault {
	struct pt_regs *regs;
	struct kw_instruction instruction;
	struct kw_incident incident;
	/* Unwinding is slow, so it waits until a decision needs it; -1 until then. */
	int caller_count;
	unsigned long callers[KW_MAX_CALLERS];
};

static int find_callers(struct fault *fault)
{
	if (fault->caller_count < 0)
		fault->caller_count = kw_instruction_callers(fault->callers, fault->regs);
	return fault->caller_count;
}

static bool is_entitled(const struct kw_span *span, unsigned long ip)
{
	return span->kind == KW_SPAN_TEXT ? kw_kernel_reads_text(ip) :
					    kw_range_has(span->owner, ip);
}

/* Entitled code also works through helpers, such as memcpy(). */
static bool acts_for_entitled_code(const struct kw_span *span, struct fault *fault)
{
	int i;

	if (is_entitled(span, fault->regs->ip))
		return true;
	for (i = 0; i < find_callers(fault); i++) {
		if (is_entitled(span, fault->callers[i] - 1))
			return true;
	}
	return false;
}

static enum verdict judge(const struct kw_span *span, unsigned long target, struct fault *fault)
{
	bool write = fault->incident.write;

	if (!kw_span_guards(span, (struct kw_range){ target, target + fault->instruction.reach }))
		return NEIGHBOUR;
	if (span->read_only && !write)
		return PERMITTED;
	if (target != fault->incident.address || span->kind == KW_SPAN_HEAP)
		return VIOLATION;
	if (span->kind == KW_SPAN_TEXT && write)
		return VIOLATION;
	if (span->kind == KW_SPAN_TEXT && kw_text_is_being_patched())
		return PERMITTED;
	return acts_for_entitled_code(span, fault) ? PERMITTED : VIOLATION;
}

static enum verdict judge_by_spans(struct fault *fault, bool as_alias)
{
	unsigned long address = fault->incident.address;
	enum verdict worst = UNCOVERED;
	const struct kw_span *span;

	list_for_each_entry_rcu(span, &kw_spans, link, true) {
		unsigned long target =
			as_alias ? kw_pages_resolve_alias(span->pages, address) : address;
		enum verdict verdict;

		if (!kw_range_has(span->pages, target))
			continue;
		verdict = judge(span, target, fault);
		if (verdict > worst) {
			worst = verdict;
			fault->incident.span = span;
			fault->incident.target = target;
		}
	}
	return worst;
}

enum action { RESUME, STEP, LEAVE_TO_KERNEL };

static enum action handle_violation(struct fault *fault)
{
	struct kw_incident *incident = &fault->incident;
	bool alias = incident->target != incident->address;
	/* No key opens text for writing, or one of PKK's aliases. */
	bool can_pass = !(incident->span->kind == KW_SPAN_TEXT && incident->write) &&
			!(kw_backend == KW_KERNEL_BACKEND_PKK && alias);

	incident->caller = find_callers(fault) ? fault->callers[0] : 0;
	if (READ_ONCE(incident->span->audit) && can_pass) {
		incident->outcome = KW_KERNEL_AUDITED;
		kw_event_report(incident);
		return STEP;
	}
	return kw_violation_stop(incident, &fault->instruction, fault->regs) ? RESUME :
									       LEAVE_TO_KERNEL;
}

static enum action decide(struct fault *fault)
{
	if (!kw_instruction_decode(&fault->instruction, fault->regs))
		return LEAVE_TO_KERNEL;

	/* Finding an alias walks page tables, so that comes second. */
	switch (judge_by_spans(fault, false) ?: judge_by_spans(fault, true)) {
	case NEIGHBOUR:
		kw_event_count_neighbour(fault->incident.span->pkey);
		return STEP;
	case PERMITTED:
		kw_event_count_permitted(fault->incident.span->pkey);
		return STEP;
	case VIOLATION:
		return handle_violation(fault);
	default:
		return LEAVE_TO_KERNEL;
	}
}

/*
 * A step can't wait for a user page, so a copy to one must find it present. This may sleep, and the
 * page that faulted may have another key by then: the step then faults again.
 */
static void fault_in_destination(const struct fault *fault)
{
	const struct pt_regs *regs = fault->regs;

	if (!fault->instruction.copies || regs->di >= TASK_SIZE_MAX ||
	    !(regs->flags & X86_EFLAGS_IF) || faulthandler_disabled())
		return;
	local_irq_enable();
	fault_in_safe_writeable((const char __user *)regs->di, min(fault->instruction.reach, 8UL));
	local_irq_disable();
}

/* Interrupts are off, which keeps the spans and the pages' keys as they are. */
static bool handle(struct pt_regs *regs, unsigned long error_code, unsigned long address)
{
	struct fault fault = {
		.regs = regs,
		.incident = { .address = address,
			      .ip = regs->ip,
			      .write = error_code & X86_PF_WRITE },
		.caller_count = -1,
	};
	unsigned int pkey = kw_page_pkey(address);
	u32 faulted_with = kw_step_cancel(regs);
	u32 rights = kw_rights_get();
	enum action action;

	/* The key has just come off. */
	if (!pkey)
		return true;

	/* Decoding, unwinding and naming read text and modules' data, and must not fault in turn.
	 */
	kw_rights_set(0);
	action = decide(&fault);
	kw_rights_set(rights);
	if (action != STEP)
		return action == RESUME;

	if (faulted_with == rights) {
		fault_in_destination(&fault);
		faulted_with = kw_rights_get();
	}
	return kw_step(regs, kw_rights_opened(faulted_with, pkey, fault.incident.write));
}

static void bad_area(struct pt_regs *regs, unsigned long error_code, unsigned long address);
DEFINE_STATIC_CALL_NULL(kw_bad_area, bad_area);

static void bad_area(struct pt_regs *regs, unsigned long error_code, unsigned long address)
{
	if (!handle(regs, error_code, address))
		static_call(kw_bad_area)(regs, error_code, address);
	kw_hook_leave();
}

static bool is_ours(unsigned long error_code, unsigned long address)
{
	if (address < TASK_SIZE_MAX || (error_code & (X86_PF_USER | X86_PF_INSTR | X86_PF_RSVD)))
		return false;
	return (error_code & X86_PF_PK) || kw_page_pkey(address);
}

static bool wants_bad_area(const struct pt_regs *arguments)
{
	return !user_mode((struct pt_regs *)arguments->di) && is_ours(arguments->si, arguments->dx);
}

/* The kernel takes a write that SMAP stopped for a stale TLB entry, and would retry for ever. */
static int not_spurious(unsigned long error_code, unsigned long address)
{
	kw_hook_leave();
	return 0;
}

static bool wants_spurious(const struct pt_regs *arguments)
{
	return is_ours(arguments->di, arguments->si);
}

static struct kw_hook bad_area_hook = {
	.name = "bad_area_nosemaphore",
	.replacement = bad_area,
	.wants = wants_bad_area,
	KW_HOOK_ORIGINAL(kw_bad_area),
};

static struct kw_hook spurious_hook = {
	.name = "spurious_kernel_fault",
	.replacement = not_spurious,
	.wants = wants_spurious,
};

int kw_fault_add_hooks(void)
{
	int error = kw_hook_add(&bad_area_hook);

	if (!error && kw_backend == KW_KERNEL_BACKEND_PKK)
		error = kw_hook_add(&spurious_hook);
	return error;
}

/* The canary tests the other hook, with real faults. */
int kw_fault_test_hooks(void)
{
	return kw_backend == KW_KERNEL_BACKEND_PKK ? KW_HOOK_TEST(&spurious_hook, 0, 0) : 0;
}
