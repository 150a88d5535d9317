/* SPDX-License-Identifier: Apache-2.0 */
/* Passing a secret with a file's key: by encryption, by agreement and by encapsulation. */
#include "sdk/openssl/provider/operation.h"

static int begin_cipher(struct operation *operation, const struct key *key,
                        const OSSL_PARAM params[])
{
    return begin_operation(operation, key, EVP_PKEY_encrypt_init, params) && twin_of(operation);
}

static int encrypt(struct operation *operation, uint8_t *output, size_t *size, size_t room,
                   const uint8_t *input, size_t input_size)
{
    *size = room;
    return twin_of(operation) &&
           EVP_PKEY_encrypt(operation->twin, output, size, input, input_size) > 0;
}

static int decrypt(struct operation *operation, uint8_t *output, size_t *size, size_t room,
                   const uint8_t *input, size_t input_size)
{
    return ask_domain(operation, KW_TLS_USE_DECRYPT, output, size, room,
                      (struct kw_tls_bytes){input, input_size});
}

static const OSSL_DISPATCH cipher_functions[] = {
    OPERATION_FUNCTIONS(ASYM_CIPHER),       DISPATCH(ASYM_CIPHER_ENCRYPT_INIT, begin_cipher),
    DISPATCH(ASYM_CIPHER_ENCRYPT, encrypt), DISPATCH(ASYM_CIPHER_DECRYPT_INIT, begin_cipher),
    DISPATCH(ASYM_CIPHER_DECRYPT, decrypt), DISPATCH_END,
};

static int begin_exchange(struct operation *operation, const struct key *key,
                          const OSSL_PARAM params[])
{
    return begin_operation(operation, key, EVP_PKEY_derive_init, params) && twin_of(operation);
}

static int set_peer(struct operation *operation, const struct key *peer)
{
    if (!peer->public_half ||
        EVP_PKEY_parameters_eq(peer->public_half, operation->key->public_half) != 1 ||
        !EVP_PKEY_up_ref(peer->public_half))
        return 0;
    EVP_PKEY_free(operation->peer);
    operation->peer = peer->public_half;
    return 1;
}

static int derive(struct operation *operation, uint8_t *secret, size_t *size, size_t room)
{
    uint8_t *point = NULL;
    size_t point_size =
        operation->peer ? EVP_PKEY_get1_encoded_public_key(operation->peer, &point) : 0;
    bool done = point_size && ask_domain(operation, KW_TLS_USE_DERIVE, secret, size, room,
                                         (struct kw_tls_bytes){point, point_size});
    OPENSSL_free(point);
    return done;
}

static const OSSL_DISPATCH exchange_functions[] = {
    OPERATION_FUNCTIONS(KEYEXCH),
    DISPATCH(KEYEXCH_INIT, begin_exchange),
    DISPATCH(KEYEXCH_SET_PEER, set_peer),
    DISPATCH(KEYEXCH_DERIVE, derive),
    DISPATCH_END,
};

static int start_encapsulating(EVP_PKEY_CTX *twin)
{
    return EVP_PKEY_encapsulate_init(twin, NULL);
}

static int begin_capsule(struct operation *operation, const struct key *key,
                         const OSSL_PARAM params[])
{
    return begin_operation(operation, key, start_encapsulating, params) && twin_of(operation);
}

static int encapsulate(struct operation *operation, uint8_t *text, size_t *text_size,
                       uint8_t *secret, size_t *secret_size)
{
    return twin_of(operation) &&
           EVP_PKEY_encapsulate(operation->twin, text, text_size, secret, secret_size) > 0;
}

/* In OpenSSL 3.0 the caller need not say how much room it has. */
static int decapsulate(struct operation *operation, uint8_t *secret, size_t *size,
                       const uint8_t *text, size_t text_size)
{
    struct kw_tls_bytes input = {text, text_size};
    size_t needed = 0;
    if (!ask_domain(operation, KW_TLS_USE_DECAPSULATE, NULL, &needed, 0, input) ||
        (secret && size && *size && *size < needed) ||
        (secret && !ask_domain(operation, KW_TLS_USE_DECAPSULATE, secret, &needed, needed, input)))
        return 0;
    if (size)
        *size = needed;
    return 1;
}

static const OSSL_DISPATCH capsule_functions[] = {
    OPERATION_FUNCTIONS(KEM),
    DISPATCH(KEM_ENCAPSULATE_INIT, begin_capsule),
    DISPATCH(KEM_ENCAPSULATE, encapsulate),
    DISPATCH(KEM_DECAPSULATE_INIT, begin_capsule),
    DISPATCH(KEM_DECAPSULATE, decapsulate),
    DISPATCH_END,
};

const OSSL_ALGORITHM key_ciphers[] = {ALGORITHM(OPERATION_NAME, cipher_functions), ALGORITHMS_END};
const OSSL_ALGORITHM key_exchanges[] = {ALGORITHM(OPERATION_NAME, exchange_functions),
                                        ALGORITHMS_END};
const OSSL_ALGORITHM key_encapsulations[] = {ALGORITHM(OPERATION_NAME, capsule_functions),
                                             ALGORITHMS_END};
