/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Records and tickets. Records call the default provider's functions directly: libssl has already
 * paid once for the EVP layer above them.
 */
#include "sdk/openssl/domain/stand_ins.h"

#include <errno.h>
#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/provider.h>
#include <stdatomic.h>
#include <string.h>

struct aead {
    const char *name;
    OSSL_FUNC_cipher_newctx_fn *create;
    OSSL_FUNC_cipher_freectx_fn *destroy;
    OSSL_FUNC_cipher_encrypt_init_fn *begin[2]; /* Decrypting, encrypting. */
    OSSL_FUNC_cipher_update_fn *update;
    OSSL_FUNC_cipher_final_fn *finish;
    OSSL_FUNC_cipher_get_ctx_params_fn *get;
    OSSL_FUNC_cipher_set_ctx_params_fn *set;
};

struct record_cipher {
    const struct aead *aead;
    void *context;
    bool encrypt;
    atomic_bool busy;
};

/* Each name as the provider's list starts it. */
static struct aead aeads[] = {
    [KW_TLS_AES_128_GCM] = {.name = "AES-128-GCM"},
    [KW_TLS_AES_256_GCM] = {.name = "AES-256-GCM"},
    [KW_TLS_CHACHA20_POLY1305] = {.name = "ChaCha20-Poly1305"},
};
static void *provider_context;
static EVP_CIPHER *ticket_cipher;

#define FIND(field, id)                                                                            \
    if (function->function_id == OSSL_FUNC_CIPHER_##id)                                            \
    aead->field = (__typeof__(aead->field))function->function

static bool find_functions(struct aead *aead, const OSSL_ALGORITHM *algorithm)
{
    size_t length = strlen(aead->name);
    while (algorithm->algorithm_names &&
           (strncmp(algorithm->algorithm_names, aead->name, length) != 0 ||
            strcspn(algorithm->algorithm_names, ":") != length))
        algorithm++;
    for (const OSSL_DISPATCH *function = algorithm->implementation;
         function && function->function_id; function++) {
        FIND(create, NEWCTX);
        FIND(destroy, FREECTX);
        FIND(begin[false], DECRYPT_INIT);
        FIND(begin[true], ENCRYPT_INIT);
        FIND(update, UPDATE);
        FIND(finish, FINAL);
        FIND(get, GET_CTX_PARAMS);
        FIND(set, SET_CTX_PARAMS);
    }
    return aead->create && aead->destroy && aead->begin[false] && aead->begin[true] &&
           aead->update && aead->finish && aead->get && aead->set;
}

bool start_ciphers(void)
{
    ticket_cipher = EVP_CIPHER_fetch(NULL, "AES-256-CBC", NULL);
    if (!ticket_cipher)
        return false;
    const OSSL_PROVIDER *provider = EVP_CIPHER_get0_provider(ticket_cipher);
    int no_cache = 0;
    const OSSL_ALGORITHM *offered =
        OSSL_PROVIDER_query_operation(provider, OSSL_OP_CIPHER, &no_cache);
    provider_context = OSSL_PROVIDER_get0_provider_ctx(provider);
    for (size_t i = 0; i < COUNT(aeads); i++) {
        if (!offered || !find_functions(&aeads[i], offered))
            return false;
    }
    return true;
}

static void destroy(void *object)
{
    struct record_cipher *cipher = object;
    if (cipher->context)
        cipher->aead->destroy(cipher->context);
    kw_free(cipher);
}

long new_cipher(const struct kw_tls_new_cipher *request)
{
    struct secret key;
    if (request->cipher >= COUNT(aeads) || !take_secret(&key, RECORD_KEY, request->key))
        return KW_TLS_BAD_REQUEST;
    struct record_cipher *cipher = kw_alloc(sizeof(*cipher));
    if (!cipher)
        return -ENOMEM;
    cipher->aead = &aeads[request->cipher];
    cipher->encrypt = request->encrypt;
    cipher->context = cipher->aead->create(provider_context);
    if (cipher->context &&
        cipher->aead->begin[cipher->encrypt](cipher->context, key.bytes, key.size, NULL, 0, NULL))
        return hand_out(cipher, RECORD_CIPHER, destroy);
    destroy(cipher);
    return KW_TLS_FAILED;
}

static bool process(const struct record_cipher *cipher, const struct kw_tls_record *request)
{
    const struct aead *aead = cipher->aead;
    void *context = cipher->context;
    uint8_t tag[KW_TLS_TAG_SIZE];
    OSSL_PARAM params[] = {
        OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, tag, sizeof(tag)),
        OSSL_PARAM_END,
    };
    size_t size = request->input.size;
    size_t done = 0;
    if (!aead->begin[cipher->encrypt](context, NULL, 0, request->nonce, KW_TLS_NONCE_SIZE, NULL))
        return false;
    if (!cipher->encrypt &&
        (kw_copy_in(tag, request->tag, sizeof(tag)) != KW_OK || !aead->set(context, params)))
        return false;
    if (!aead->update(context, NULL, &done, KW_TLS_MAX_HEADER, request->header,
                      request->header_size) ||
        (size && !aead->update(context, request->output, &done, size, request->input.data, size)) ||
        !aead->finish(context, tag, &done, 0))
        return false;
    return !cipher->encrypt ||
           (aead->get(context, params) && kw_copy_out(request->tag, tag, sizeof(tag)) == KW_OK);
}

long record(const struct kw_tls_record *request)
{
    if (request->header_size > KW_TLS_MAX_HEADER ||
        !lies_outside(request->input.data, request->input.size) ||
        (request->output != request->input.data &&
         !lies_outside(request->output, request->input.size)))
        return KW_TLS_BAD_REQUEST;
    struct record_cipher *cipher = kw_handle_get(request->cipher, RECORD_CIPHER);
    if (!cipher)
        return KW_TLS_BAD_REQUEST;
    long result = -EBUSY;
    if (!atomic_exchange_explicit(&cipher->busy, true, memory_order_acquire)) {
        result = process(cipher, request) ? 0 : KW_TLS_FAILED;
        atomic_store_explicit(&cipher->busy, false, memory_order_release);
    }
    kw_handle_put(request->cipher);
    return result;
}

long ticket(const struct kw_tls_ticket *request)
{
    uint8_t key[sizeof(request->key)];
    size_t size = request->input.size;
    int done_size = 0;
    if (size % KW_TLS_BLOCK_SIZE || size > KW_TLS_MAX_MESSAGE)
        return KW_TLS_BAD_REQUEST;
    memcpy(key, request->key, sizeof(key));
    uint8_t *data = kw_alloc(size);
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    bool done =
        data && context && take(data, size, request->input) &&
        reveal(TICKET_KEY, key, sizeof(key)) &&
        EVP_CipherInit_ex2(context, ticket_cipher, key, request->iv, !!request->encrypt, NULL) &&
        EVP_CIPHER_CTX_set_padding(context, 0) &&
        EVP_CipherUpdate(context, data, &done_size, data, (int)size);
    long result =
        done ? give((struct kw_tls_room){request->output, size}, data, size) : KW_TLS_FAILED;
    EVP_CIPHER_CTX_free(context);
    kw_free(data);
    return result;
}
