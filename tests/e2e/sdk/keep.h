/* SPDX-License-Identifier: Apache-2.0 */
/* The entry points of keep.c, and what the scenarios share. */
#ifndef KEYWALL_TESTS_KEEP_H
#define KEYWALL_TESTS_KEEP_H

#include <keywall.h>

#define SECRET 0x5ec2e75ec2e7UL

/* Stores the secret in "heap", "state", "data" or "stack", and says where. */
uintptr_t *keep_hide(const char *place);
long keep_sum(long a, long b, long c, long d, long e, long f);
long keep_count(void);
/* Allocates, fills, checks and frees. Returns seed * 3 if all was well. */
long keep_churn(long seed);
/* Returns how many blocks were not zero when handed out, or still held data when freed. */
long keep_leftovers(void);
long keep_fill_heap(void);
int keep_copy(void *to, const void *from, size_t size);
kw_handle keep_open(long value, unsigned type);
long keep_read(kw_handle handle, unsigned type);
int keep_close(kw_handle handle, unsigned type);
/* Returns the object's value as read after the callback. */
long keep_read_around(kw_handle handle, kw_function callback);
/* These fill their registers and stack with the secret first. */
long keep_call_out(kw_function function, long a, long b);
long keep_call_gate(long (*gate)(void));
long keep_return(void);
void keep_return_nothing(void);
char keep_return_a_byte(void);
long keep_return_it_whole(void);
long keep_spin_until(const volatile int *flag);
long keep_thread(void *(*start)(void *), void *argument);
/* Moves one unit between two shared counters, and may stop half way. Returns their sum. */
long keep_transfer(volatile int *stuck);
long keep_transfers(void);
void *keep_shared(void);

#define ENTRY(name) KW_GATE("a", name)
#define HOLD(domain) REQUIRE(kw_domain_request(domain, 120000) == KW_OK)

#endif
