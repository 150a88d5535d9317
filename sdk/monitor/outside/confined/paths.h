/* SPDX-License-Identifier: Apache-2.0 */
/* The files that a confined library may name: those that were lent, and its profile's own. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_PATHS_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_PATHS_H

#include "sdk/monitor/inside/crossing.h"

enum kw_use { KW_USE_LOOK, KW_USE_READ, KW_USE_CHANGE };

/* Writes an absolute path with no "." and no doubled slash. False if it doesn't fit. */
bool kw_spell_out(char spelt[KW_PAGE], const char *path);

/* "flags" are a rule's. */
void kw_keep_path(const struct kw_domain *domain, const char *path, uint32_t flags);

/* The path is spelt out. It may look at the folders above one that it may read. */
bool kw_may_use_path(const struct kw_crossing *crossing, const char *path, enum kw_use use);

/* A kept path lasts while the library has this descriptor. */
void kw_path_opened(const struct kw_domain *domain, const char *path, int descriptor);
void kw_forget_paths(const struct kw_domain *domain);

#endif
