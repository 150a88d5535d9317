/* SPDX-License-Identifier: Apache-2.0 */
/* Keys for one exchange, and the agreement with a peer. */
#include "sdk/openssl/domain/stand_ins.h"

#include <openssl/core_names.h>
#include <string.h>

static const char *const hybrids[] = {KW_TLS_HYBRID_NAMES};

/* Without "pair", the key is only a place for the peer's share. */
static EVP_PKEY *new_hybrid_key(int group, bool pair)
{
    size_t index = (size_t)KW_TLS_HYBRID(KW_TLS_X25519_ML_KEM) - (size_t)group;
    EVP_PKEY_CTX *context =
        index < COUNT(hybrids) ? EVP_PKEY_CTX_new_from_name(NULL, hybrids[index], NULL) : NULL;
    EVP_PKEY *key = NULL;
    if (context && (pair ? EVP_PKEY_keygen_init : EVP_PKEY_paramgen_init)(context) > 0)
        EVP_PKEY_generate(context, &key);
    EVP_PKEY_CTX_free(context);
    return key;
}

static EVP_PKEY *new_key(int group)
{
    switch (group) {
    case NID_X25519:
    case NID_X448:
        return EVP_PKEY_Q_keygen(NULL, NULL, OBJ_nid2sn(group));
    case NID_X9_62_prime256v1:
    case NID_secp384r1:
    case NID_secp521r1:
        return EVP_PKEY_Q_keygen(NULL, NULL, "EC", OBJ_nid2sn(group));
    default:
        return new_hybrid_key(group, true);
    }
}

long generate(const struct kw_tls_generate *request)
{
    struct kw_tls_point point = {0};
    size_t size = 0;
    long result = KW_TLS_FAILED;
    EVP_PKEY *key = new_key(request->group);
    if (key && EVP_PKEY_get_octet_string_param(key, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, point.bytes,
                                               sizeof(point.bytes), &size)) {
        point.size = (uint32_t)size;
        result = give(request->point, &point, sizeof(point));
    }
    if (result > 0)
        return hand_out_key(key, EXCHANGE_KEY);
    EVP_PKEY_free(key);
    return result;
}

/* libcrypto checks that the peer's point is on the curve. */
static bool derive(EVP_PKEY *key, const uint8_t *point, size_t size, struct secret *secret)
{
    EVP_PKEY *peer = EVP_PKEY_new();
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(NULL, key, NULL);
    secret->size = sizeof(secret->bytes);
    bool done = peer && context && EVP_PKEY_copy_parameters(peer, key) > 0 &&
                EVP_PKEY_set1_encoded_public_key(peer, point, size) > 0 &&
                EVP_PKEY_derive_init(context) > 0 && EVP_PKEY_derive_set_peer(context, peer) > 0 &&
                EVP_PKEY_derive(context, secret->bytes, &secret->size) > 0;
    EVP_PKEY_CTX_free(context);
    EVP_PKEY_free(peer);
    return done;
}

static bool is_hybrid(const EVP_PKEY *key)
{
    for (size_t i = 0; i < COUNT(hybrids); i++) {
        if (strcmp(EVP_PKEY_get0_type_name(key), hybrids[i]) == 0)
            return true;
    }
    return false;
}

static bool decapsulate(EVP_PKEY *key, const uint8_t *text, size_t size, struct secret *secret)
{
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(NULL, key, NULL);
    secret->size = sizeof(secret->bytes);
    bool done = context && EVP_PKEY_decapsulate_init(context, NULL) > 0 &&
                EVP_PKEY_decapsulate(context, secret->bytes, &secret->size, text, size) > 0;
    EVP_PKEY_CTX_free(context);
    return done;
}

long encapsulate(const struct kw_tls_encapsulate *request)
{
    uint8_t share[KW_TLS_MAX_POINT];
    size_t size = sizeof(share);
    struct secret secret = {.size = sizeof(secret.bytes)};
    if (!take(share, sizeof(share), request->peer))
        return KW_TLS_BAD_REQUEST;
    EVP_PKEY *peer = new_hybrid_key(request->group, false);
    bool done = peer && EVP_PKEY_set1_encoded_public_key(peer, share, request->peer.size) > 0;
    EVP_PKEY_CTX *context = done ? EVP_PKEY_CTX_new_from_pkey(NULL, peer, NULL) : NULL;
    done = context && EVP_PKEY_encapsulate_init(context, NULL) > 0 &&
           EVP_PKEY_encapsulate(context, share, &size, secret.bytes, &secret.size) > 0;
    EVP_PKEY_CTX_free(context);
    EVP_PKEY_free(peer);
    long result = done ? give(request->ciphertext, share, size) : KW_TLS_FAILED;
    return result > 0 ? give_stand_in(request->secret, SHARED_SECRET, secret.bytes, secret.size)
                      : result;
}

long agree(const struct kw_tls_agree *request)
{
    uint8_t point[KW_TLS_MAX_POINT];
    struct secret secret;
    if (!take(point, sizeof(point), request->peer))
        return KW_TLS_BAD_REQUEST;
    EVP_PKEY *key = kw_handle_get(request->key, EXCHANGE_KEY);
    if (!key)
        return KW_TLS_BAD_REQUEST;
    bool done = (is_hybrid(key) ? decapsulate : derive)(key, point, request->peer.size, &secret);
    /* A key serves once, so that nothing left in the domain can redo the exchange. */
    kw_handle_close(request->key, EXCHANGE_KEY);
    kw_handle_put(request->key);
    return done ? give_stand_in(request->secret, SHARED_SECRET, secret.bytes, secret.size)
                : KW_TLS_FAILED;
}
