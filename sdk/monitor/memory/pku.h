/* SPDX-License-Identifier: Apache-2.0 */
/* The pku back end, but for its gates. base/back_end.h has the contracts. */
#ifndef KEYWALL_MONITOR_MEMORY_PKU_H
#define KEYWALL_MONITOR_MEMORY_PKU_H

#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/base/state.h"

long kw_pku_protect(struct kw_range range, int protection, int pkey);
bool kw_pku_is_inside(const struct kw_frame *frame, const struct kw_local *local);
bool kw_pku_is_in(const struct kw_frame *frame, const struct kw_local *local,
                  const struct kw_domain *domain);
void kw_pku_set_rights(struct kw_frame *frame, const struct kw_domain *domain, bool fresh);
void kw_pku_begin_step(struct kw_frame *frame, const struct kw_domain *domain, uint32_t *opened);
void kw_pku_end_step(struct kw_frame *frame, uint32_t opened);
uint32_t kw_pku_step_bits(const struct kw_domain *domain);

/* Whether the kernel would let the bytes be written. False before Linux 5.14. */
bool kw_pku_is_writable(struct kw_range bytes);

/* Gives a confined domain's key, or 0, to the program's own writable pages. False if they aren't.
 */
bool kw_pku_key_programs(struct kw_range pages, int pkey);

#endif
