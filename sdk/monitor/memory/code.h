/* SPDX-License-Identifier: Apache-2.0 */
/* The one place where memory becomes executable. For the monitor only. */
#ifndef KEYWALL_MONITOR_MEMORY_CODE_H
#define KEYWALL_MONITOR_MEMORY_CODE_H

#include "sdk/inspect/scan.h"
#include "sdk/monitor/base/sys.h"

/* What a function here returns for code that holds a key-changing sequence. */
#define KW_HAS_SEQUENCE (-EILSEQ)

enum kw_scanner kw_scanner(void);

/* How much of so many pages one frozen copy can hold, given the limit on file size. */
size_t kw_frozen_piece(size_t size);

/* Each returns a descriptor of a memory file that nothing can change any more. */
long kw_freeze_bytes(const void *bytes, size_t size);
long kw_freeze_file(long file, size_t size);

/* Maps pages that the caller has inspected in its latest kw_view_file(). */
long kw_map_code(struct kw_range pages, long file, uint64_t offset);

/* Whether these bytes, placed there, would complete a sequence with a readable neighbour. */
bool kw_seams_have_sequence(struct kw_range pages, const uint8_t *bytes, size_t size);

/* Copies pages.size bytes, freezes the copy, inspects it, and maps it over "pages". */
long kw_place_code(struct kw_range pages, const void *bytes);

#endif
