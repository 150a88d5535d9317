/* SPDX-License-Identifier: Apache-2.0 */
/* The program's streams that a confined library was lent. See sdk/runtime/streams.c. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_STREAMS_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_STREAMS_H

#include "sdk/monitor/gates/syscalls.h"
#include "sdk/monitor/inside/crossing.h"

#include <stdio.h>

void kw_lend_stream(const struct kw_domain *domain, uintptr_t stream);

/* Stands in for libc's, and ends the loans. */
int kw_fclose(FILE *stream);

/* For KW_SERVICE_STREAM. */
long kw_serve_stream(struct kw_crossing *crossing, const struct kw_syscall_frame *frame);

#endif
