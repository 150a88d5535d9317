/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_ARM64_KEY_H
#define KEYWALL_ARM64_KEY_H

#include <linux/sched.h>
#include <linux/siphash.h>

#include "../uapi/keywall_sign.h"

#define KW_RECENT 3

/* What kw_sign() gave for a pointer with no high bits. */
struct kw_signed {
	u64 pointer;
	u64 context;
};

/*
 * A thread's part in signing. It lies where the kernel would keep the hardware's keys: fork and
 * clone copy that, and on a CPU without the feature nothing reads it, ptrace and core dumps included.
 */
struct kw_signer {
	siphash_key_t key;
	u64 generation; /* Valid in only one of the task's programs. */
	u64 handler : 56, flags : 8;
	/* Each is true under the key at all times, so a copy is too. Only the thread touches them. */
	struct kw_signed recent[KW_RECENT];
};

static_assert(sizeof(struct kw_signer) <= sizeof(struct ptrauth_keys_user));

static inline struct kw_signer *kw_signer(void)
{
	return (struct kw_signer *)&current->thread.keys_user;
}

/* The kernel counts each task's execs. Never 0, which is what other tasks inherit from init. */
static inline u64 kw_generation(void)
{
	return current->self_exec_id + 1;
}

static inline bool kw_has_key(void)
{
	return kw_signer()->generation == kw_generation();
}

/* A pointer that has high bits already gets a signature that no check accepts. */
static inline u64 kw_sign(const siphash_key_t *key, u64 pointer, u64 context)
{
	u64 signature = siphash_2u64(pointer, context, key) & ~KW_SIGN_ADDRESS_MASK;

	return (pointer & KW_SIGN_ADDRESS_MASK) | (signature ?: KW_SIGN_ADDRESS_MASK + 1);
}

/* Call it after each change of the key. */
static inline void kw_forget_recent(struct kw_signer *signer)
{
	int i;

	for (i = 0; i < KW_RECENT; i++)
		signer->recent[i] = (struct kw_signed){ kw_sign(&signer->key, 0, 0), 0 };
}

/*
 * As kw_sign(). Most checks closely follow their signing, and loops repeat both. Whether this hashes
 * depends only on its arguments and earlier ones, so its time says nothing about a signature.
 */
static __always_inline u64 kw_sign_or_recall(struct kw_signer *signer, u64 pointer, u64 context)
{
	struct kw_signed *recent = &signer->recent[(u32)context % KW_RECENT];
	u64 result;

	if (recent->context == context && (recent->pointer & KW_SIGN_ADDRESS_MASK) == pointer)
		return recent->pointer;
	result = kw_sign(&signer->key, pointer, context);
	if (likely(pointer <= KW_SIGN_ADDRESS_MASK))
		*recent = (struct kw_signed){ result, context };
	return result;
}

#endif
