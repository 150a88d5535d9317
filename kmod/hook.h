/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_HOOK_H
#define KEYWALL_HOOK_H

#include <linux/ptrace.h>
#include <linux/static_call.h>

/*
 * Sends calls of a kernel function to a replacement with the same signature. The replacement runs
 * in the caller's context, may sleep if the original may, and ends with kw_hook_leave().
 */
struct kw_hook {
	const char *name;
	void *replacement;
	/* Sees the arguments, in any context. Without it, every call is replaced. */
	bool (*wants)(const struct pt_regs *arguments);
	/* A static call that is pointed past the hook, for the replacement to call on. */
	struct static_call_key *original_key;
	void *original_trampoline;

	unsigned long entry;
	unsigned long site;
};

#define KW_HOOK_ORIGINAL(call) \
	.original_key = &STATIC_CALL_KEY(call), .original_trampoline = STATIC_CALL_TRAMP_ADDR(call)

/* Add every hook, then start them together. */
int kw_hook_add(struct kw_hook *hook);
int kw_hooks_start(void);
/* Returns once no task is in a replacement. Also undoes kw_hook_add() if they never started. */
void kw_hooks_stop(void);

void kw_hook_leave(void);

struct kw_arguments {
	long values[5];
};

/* Calls the kernel's function with arguments that do no harm, and fails unless the hook fires. */
#define KW_HOOK_TEST(hook, ...) kw_hook_test(hook, &(struct kw_arguments){ { __VA_ARGS__ } })
int kw_hook_test(const struct kw_hook *hook, const struct kw_arguments *arguments);

#endif
