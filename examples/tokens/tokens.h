/* SPDX-License-Identifier: Apache-2.0 */
/* The entry points of libtokens.so. */
#ifndef TOKENS_TOKENS_H
#define TOKENS_TOKENS_H

#include <stddef.h>

#define TOKENS_SUBJECT_MAX 64
#define TOKENS_TOKEN_SIZE 512
#define TOKENS_PUBLIC_KEY_SIZE 32

enum { TOKENS_BAD_ARGUMENT = -1, TOKENS_NO_KEY = -2 };

/* Works once. Returns where the key lies, which is of no use outside, or NULL. */
const unsigned char *tokens_load(const char *path, size_t size);
/* Fills TOKENS_PUBLIC_KEY_SIZE bytes, and returns 0. */
long tokens_public_key(unsigned char *public_key);
/* "token" has room for TOKENS_TOKEN_SIZE bytes. Returns how many it got. */
long tokens_sign(const char *subject, size_t size, char *token);

#endif
