// SPDX-License-Identifier: GPL-2.0
/* The calls of uapi/keywall_sign.h. The rare ones stay out of line, with their stack frames. */
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <asm/debug-monitors.h>

#include "calls.h"
#include "key.h"
#include "slots.h"

static __always_inline void go_on_after(struct pt_regs *regs, u64 instruction)
{
	regs->pc = instruction + AARCH64_INSN_SIZE;
	/* For a debugger, the step is done. */
	if (test_thread_flag(TIF_SINGLESTEP))
		regs->pstate &= ~DBG_SPSR_SS;
}

static noinline long start(u64 version, unsigned long handler, unsigned long flags)
{
	struct kw_signer *signer = kw_signer();
	long page;

	if (version != KW_SIGN_VERSION)
		return -EPROTO;
	if (flags & ~(KW_SIGN_AUDIT | KW_SIGN_SERVICE_CORE))
		return -EINVAL;
	if (kw_has_key() || !thread_group_empty(current))
		return -EBUSY;
	page = get_random_bytes_wait(&signer->key, sizeof(signer->key));
	page = page ?: kw_slots_map(flags & KW_SIGN_SERVICE_CORE);
	if (page < 0)
		return page;
	kw_forget_recent(signer);
	signer->handler = handler;
	signer->flags = flags;
	signer->generation = kw_generation();
	return page;
}

static noinline void fail(struct pt_regs *regs, u64 *pointer)
{
	const struct kw_signer *signer = kw_signer();
	struct kw_sign_failure failure = { regs->pc, *pointer };
	sigset_t all;

	*pointer &= KW_SIGN_ADDRESS_MASK;
	if (!(signer->flags & KW_SIGN_AUDIT)) {
		/* A handler that jumped away would earn the process another guess. */
		sigfillset(&all);
		sigdelsetmask(&all, sigmask(SIGKILL) | sigmask(SIGSTOP));
		sigprocmask(SIG_BLOCK, &all, NULL);
		*pointer = 0;
		pr_info_ratelimited("a return address of process %d was changed\n", current->tgid);
	}
	regs->sp -= sizeof(failure);
	regs->pc = signer->handler;
	if (copy_to_user((void __user *)regs->sp, &failure, sizeof(failure)))
		force_sig(SIGKILL);
}

static __always_inline void check(struct pt_regs *regs, u64 *pointer, u64 context)
{
	u64 plain = *pointer & KW_SIGN_ADDRESS_MASK;

	if (unlikely(kw_sign_or_recall(kw_signer(), plain, context) != *pointer)) {
		fail(regs, pointer);
		return;
	}
	*pointer = plain;
	go_on_after(regs, regs->pc);
}

static noinline bool resume(struct pt_regs *regs)
{
	struct kw_sign_failure failure;

	if (!(kw_signer()->flags & KW_SIGN_AUDIT) ||
	    copy_from_user(&failure, (void __user *)regs->sp, sizeof(failure)))
		return false;
	regs->sp += sizeof(failure);
	go_on_after(regs, failure.code);
	return true;
}

bool kw_handle_call(struct pt_regs *regs)
{
	u64 *x = regs->regs;
	u32 call;

	if (!user_mode(regs) || compat_user_mode(regs) || get_user(call, (u32 __user *)regs->pc))
		return false;
	if (call != KW_SIGN_START && !kw_has_key())
		return false;

	switch (call) {
	case KW_SIGN_START:
		x[0] = start(x[0], x[1], x[2]);
		break;
	case KW_SIGN_RETURN:
		x[30] = kw_sign_or_recall(kw_signer(), x[30], regs->sp);
		break;
	case KW_SIGN_1716:
		x[17] = kw_sign_or_recall(kw_signer(), x[17], x[16]);
		break;
	case KW_CHECK_RETURN:
		check(regs, &x[30], regs->sp);
		return true;
	case KW_CHECK_1716:
		check(regs, &x[17], x[16]);
		return true;
	case KW_SIGN_RESUME:
		return resume(regs);
	default:
		return false;
	}
	go_on_after(regs, regs->pc);
	return true;
}
