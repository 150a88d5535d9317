/* SPDX-License-Identifier: Apache-2.0 */
/* What the kernel and the parent handed to this process. */
#ifndef KEYWALL_MONITOR_BASE_ENVIRONMENT_H
#define KEYWALL_MONITOR_BASE_ENVIRONMENT_H

#include "sdk/monitor/base/sys.h"

/* The variable's value in a NULL-terminated list, which may itself be NULL. */
const char *kw_getenv(char *const *environment, const char *name);

/* These are valid only during start-up, before the program can change what they read. */
extern char **kw_arguments;
extern char **kw_environment;
uintptr_t kw_auxv(unsigned long type);

struct kw_file_id {
    uint64_t device;
    uint64_t inode;
};

/* As fstatat. An id of all zeros means that there is no such file. */
struct kw_file_id kw_file_id_at(long directory, const char *path, long flags);
bool kw_is_file(struct kw_file_id id, const char *path);

/* Whether the variable holds this process's id. During start-up only. */
bool kw_names_this_process(const char *variable);

/* Whether "keywall run" started this very process. Likewise. */
bool kw_was_launched(void);

#endif
