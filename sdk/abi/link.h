/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What Keywall's own libraries ask of the monitor, beyond keywall.h. Not a public interface,
 * except for the note: programs carry that, so its owner, type and layout never change.
 *
 * When ld.so opens an object that exports kw_link_find, the monitor rebinds each function that the
 * object exports from this header, and each of keywall.h that the monitor implements. The object's
 * own definitions run only where no policy applies, so it must call them through its PLT or GOT.
 */
#ifndef KEYWALL_ABI_LINK_H
#define KEYWALL_ABI_LINK_H

#include "sdk/abi/grant.h"

/* The note that KW_ENTRY leaves: a self-relative function, then the domain's name and its own. */
#define KW_NOTE_OWNER "Keywall"
#define KW_NOTE_ENTRY 1

struct kw_link_domain {
    const struct kw_grant *grant;
    const struct kw_grant_domain *rule;
    unsigned pkey; /* 0 on the mprotect back end. */
};

/* Each returns a kw_error. "name" is a domain of kind sdk or tls-keys; NULL is the tls-keys one. */
int kw_link_find(const char *name, struct kw_link_domain *found); /* Always sets the grant. */
/* What remains of a request and a release once the daemon has had its say. */
int kw_link_hold(const char *name);
/* Returns how many holds remain, if it succeeds. */
int kw_link_release(const char *name);

/* An import for a protected library: describes the domain that it runs in. */
void kw_link_self(struct kw_link_domain *self);

#endif
