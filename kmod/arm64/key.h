/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_ARM64_KEY_H
#define KEYWALL_ARM64_KEY_H

#include <linux/sched.h>
#include <linux/siphash.h>

#include "../uapi/keywall_sign.h"

/*
 * A thread's part in signing. It lies where the kernel would keep the hardware's keys: fork and
 * clone copy that, and on a CPU without the feature nothing reads it, ptrace and core dumps included.
 */
struct kw_signer {
	u64 key[2];
	u64 generation; /* Valid in only one of the task's programs. */
	unsigned long handler;
	unsigned long flags;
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
static inline u64 kw_sign(const struct kw_signer *signer, u64 pointer, u64 context)
{
	siphash_key_t key = { { signer->key[0], signer->key[1] } };
	u64 signature = siphash_2u64(pointer, context, &key) & ~KW_SIGN_ADDRESS_MASK;

	memzero_explicit(&key, sizeof(key));
	return (pointer & KW_SIGN_ADDRESS_MASK) | (signature ?: KW_SIGN_ADDRESS_MASK + 1);
}

#endif
