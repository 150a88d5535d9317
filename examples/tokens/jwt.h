/* SPDX-License-Identifier: Apache-2.0 */
/* JSON Web Tokens, signed with Ed25519. Ordinary libsodium code, which knows nothing of domains. */
#ifndef TOKENS_JWT_H
#define TOKENS_JWT_H

#include "tokens.h"

/* The file holds a seed of 32 random bytes. Returns the secret key, which starts with it, or NULL.
 */
unsigned char *jwt_load(const char *path);

/* Returns the token's length, or TOKENS_BAD_ARGUMENT. */
long jwt_sign(const unsigned char *key, const char *subject, char token[TOKENS_TOKEN_SIZE]);

#endif
