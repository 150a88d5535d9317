/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A domain's allocator. All its state lies in the domain, and it runs with the domain's rights.
 *
 * The heap is cut into units (units.h). A block of up to 64 KiB belongs to a size class, and lies
 * in a span (spans.h); a larger one is a run of units (runs.h). The stack slot that frees a block
 * caches it (cache.h), so the usual call takes no lock. The others go to the depot (depot.h), which
 * holds off signals, and gives memory back to the kernel when too much is free (allowance.h).
 *
 * No timer runs, so an idle process keeps what it had. On mprotect, a heap past its first 2 MiB or
 * so is of huge pages, and one goes back only when all of it is free. A second free of a block ends
 * the process: always above 16 KiB, and usually below, unless it has been allocated again.
 */
#ifndef KEYWALL_MONITOR_MEMORY_HEAP_H
#define KEYWALL_MONITOR_MEMORY_HEAP_H

#include "sdk/monitor/base/state.h"

/* Each returns NULL when the heap is full. Blocks are aligned to 16 bytes at least. */
void *kw_heap_allocate(const struct kw_domain *domain, size_t size);
void *kw_heap_allocate_zeroed(const struct kw_domain *domain, size_t size);
/* The alignment is a power of two. */
void *kw_heap_allocate_aligned(const struct kw_domain *domain, size_t alignment, size_t size);
void *kw_heap_resize(const struct kw_domain *domain, void *block, size_t size);

/* A block that is plainly not allocated ends the process. */
void kw_heap_free(const struct kw_domain *domain, void *block);
size_t kw_heap_block_size(const struct kw_domain *domain, const void *block);

/*
 * A strict domain frees all its blocks by the second of these, and so the first returns zeroed
 * ones. The second changes a vector register.
 */
void *kw_heap_allocate_wiped(const struct kw_domain *domain, size_t size);
void kw_heap_wipe_and_free(const struct kw_domain *domain, void *block);
/* Before any other block: one that is never freed, and that a reset leaves alone. */
void *kw_heap_keep(const struct kw_domain *domain, size_t size);
/* Wipes and frees all other blocks. The caller empties the slots' caches. */
void kw_heap_reset(const struct kw_domain *domain);

#endif
