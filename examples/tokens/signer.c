/* SPDX-License-Identifier: Apache-2.0 */
/* The domain's entry points. Callers choose a token's subject, but never its expiry. */
#include "jwt.h"

#include <keywall.h>
#include <sodium.h>
#include <stdatomic.h>

#define PATH_SIZE 4096

static unsigned char *_Atomic key;

KW_ENTRY("tokens", const unsigned char *, tokens_load, const char *path, size_t size)
{
    char own_path[PATH_SIZE] = "";
    unsigned char *none = NULL;
    if (size >= sizeof(own_path) || kw_copy_in(own_path, path, size))
        return NULL;
    unsigned char *loaded = jwt_load(own_path);
    if (!loaded || atomic_compare_exchange_strong(&key, &none, loaded))
        return loaded;
    sodium_free(loaded);
    return NULL;
}

KW_ENTRY("tokens", long, tokens_public_key, unsigned char *public_key)
{
    unsigned char own[TOKENS_PUBLIC_KEY_SIZE];
    if (!key)
        return TOKENS_NO_KEY;
    crypto_sign_ed25519_sk_to_pk(own, key);
    return kw_copy_out(public_key, own, sizeof(own)) ? TOKENS_BAD_ARGUMENT : 0;
}

/* Ed25519 reads a message twice, and gives its key away if that changes in between: sign a copy. */
KW_ENTRY("tokens", long, tokens_sign, const char *subject, size_t size, char *token)
{
    char own_subject[TOKENS_SUBJECT_MAX + 1] = "";
    char own_token[TOKENS_TOKEN_SIZE];
    if (!key)
        return TOKENS_NO_KEY;
    if (size > TOKENS_SUBJECT_MAX || kw_copy_in(own_subject, subject, size))
        return TOKENS_BAD_ARGUMENT;
    long length = jwt_sign(key, own_subject, own_token);
    return length < 0 || kw_copy_out(token, own_token, (size_t)length) ? TOKENS_BAD_ARGUMENT
                                                                       : length;
}
