/* SPDX-License-Identifier: Apache-2.0 */
/* A library that spends its time in malloc and free. */
#ifndef KEYWALL_TESTS_E2E_HEAP_TRADER_H
#define KEYWALL_TESTS_E2E_HEAP_TRADER_H

#include <stddef.h>

/* Swaps new blocks for those that any caller has left. Aborts if one has changed meanwhile. */
void trader_trade(unsigned seed, long steps);
/* Allocates and writes that many bytes in blocks of one size. Returns how many it got. */
size_t trader_hoard(size_t size, size_t total);
void trader_free_hoard(void);

#endif
