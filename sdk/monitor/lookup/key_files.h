/* SPDX-License-Identifier: Apache-2.0 */
/* The files that tls-keys lists, as the caller sees them now. Safe in a signal handler. */
#ifndef KEYWALL_MONITOR_LOOKUP_KEY_FILES_H
#define KEYWALL_MONITOR_LOOKUP_KEY_FILES_H

#include "sdk/abi/tls.h"
#include "sdk/monitor/base/sys.h"

struct kw_key_walk {
    char name[KW_TLS_MAX_PATH]; /* As the policy lists it. */
    size_t above_root;          /* The bytes of that which a chroot has cut off. */
    bool met_closed_directory;  /* One that the caller may search, but not list. */
    /* Gets the path to use, which need not exist. True ends the walk. */
    bool (*visit)(const char *path, void *context);
    void *context;
};

/* Visits each path that the pattern stands for. True if the visitor ended the walk. */
bool kw_walk_pattern(struct kw_key_walk *walk, const char *pattern);

/* Whether the caller's rights may be enough to read one of the domain's keys. */
bool kw_may_read_a_key(const struct kw_grant_domain *domain);

#endif
