/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/openssl/domain/stand_ins.h"

#include <openssl/rand.h>

static EVP_CIPHER *cipher;
static uint8_t key[64];
/* By direction: each of the domain's stacks keeps a context with the key schedule. */
static CRYPTO_THREAD_LOCAL contexts[2];

bool start_stand_ins(void)
{
    cipher = EVP_CIPHER_fetch(NULL, "AES-256-XTS", NULL);
    return cipher && RAND_priv_bytes(key, sizeof(key)) > 0 &&
           CRYPTO_THREAD_init_local(&contexts[0], NULL) &&
           CRYPTO_THREAD_init_local(&contexts[1], NULL);
}

static EVP_CIPHER_CTX *own_context(bool encrypt)
{
    EVP_CIPHER_CTX *context = CRYPTO_THREAD_get_local(&contexts[encrypt]);
    if (context)
        return context;
    context = EVP_CIPHER_CTX_new();
    if (context && EVP_CipherInit_ex2(context, cipher, key, NULL, encrypt, NULL) &&
        CRYPTO_THREAD_set_local(&contexts[encrypt], context))
        return context;
    EVP_CIPHER_CTX_free(context);
    return NULL;
}

/* The size is in the tweak too, or half of a long key would serve as a short one. */
static bool transform(bool encrypt, enum use use, uint8_t *bytes, size_t size)
{
    const uint8_t tweak[KW_TLS_BLOCK_SIZE] = {use, (uint8_t)size};
    EVP_CIPHER_CTX *context = own_context(encrypt);
    int done = 0;
    return context && size >= KW_TLS_BLOCK_SIZE && size <= KW_TLS_MAX_SECRET &&
           EVP_CipherInit_ex2(context, NULL, NULL, tweak, encrypt, NULL) &&
           EVP_CipherUpdate(context, bytes, &done, bytes, (int)size);
}

bool conceal(enum use use, uint8_t *bytes, size_t size)
{
    return transform(true, use, bytes, size);
}

bool reveal(enum use use, uint8_t *bytes, size_t size)
{
    return transform(false, use, bytes, size);
}

bool take_secret(struct secret *secret, enum use use, struct kw_tls_bytes stand_in)
{
    secret->size = stand_in.size;
    return take(secret->bytes, sizeof(secret->bytes), stand_in) &&
           reveal(use, secret->bytes, secret->size);
}

long give_stand_in(struct kw_tls_room room, enum use use, uint8_t *bytes, size_t size)
{
    return conceal(use, bytes, size) ? give(room, bytes, size) : KW_TLS_FAILED;
}
