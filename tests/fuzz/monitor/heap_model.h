/* SPDX-License-Identifier: Apache-2.0 */
/* A domain that is only a heap, and a record of its blocks against which each answer is checked. */
#ifndef KEYWALL_TESTS_FUZZ_MONITOR_HEAP_MODEL_H
#define KEYWALL_TESTS_FUZZ_MONITOR_HEAP_MODEL_H

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/memory/heap.h"
#include "tests/fuzz/monitor/check.h"

#define HEAP_SLOTS 8
#define HEAP_NO_SLOT HEAP_SLOTS

/* Replaces the last one. A strict domain's blocks are all wiped as they are freed. */
void heap_create(size_t size, bool strict, bool dear_pages);
/* The domain as the calling thread sees it when it runs on this slot. Its last slot falls idle. */
const struct kw_domain *heap_enter(unsigned slot);
/* Makes kw_domain_grow() fail, or work again. */
void heap_deny_growth(bool denied);

/* Creates a heap and works it, both as the input says. */
void heap_play(struct input input);

#endif
