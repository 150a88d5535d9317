/* SPDX-License-Identifier: Apache-2.0 */
/* libhabits.so does what ordinary libraries do, and a monitor could get in the way of. */
#ifndef KEYWALL_TESTS_HABITS_H
#define KEYWALL_TESTS_HABITS_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

long *habits_secret(void);

int habits_find_self(Dl_info *info);
int habits_is_free(void (*release)(void *));
int habits_new_name(void);
int habits_old_name(void);
typedef int (*habits_function)(void);
habits_function habits_choose(void);
int habits_chosen(void);
void *habits_block(void);
/* Each ends by a jump to libc. */
void *habits_load(const char *name);
void *habits_next(const char *name);

long habits_recurse(long kibibytes);
/* How often the new-handler ran before bad_alloc, or -1 if there was none. */
int habits_ask_too_much(void);
/* Allocates and frees blocks of that size in all. Returns whether there was room. */
int habits_use(size_t mebibytes);
int habits_open(const char *path);

/* A scenario's last step, which shows that the library was protected all along. */
static inline void habits_peek(void)
{
    printf("%lx\n", *habits_secret());
}

#ifdef __cplusplus
}
#endif

#endif
