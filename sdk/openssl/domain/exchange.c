/* SPDX-License-Identifier: Apache-2.0 */
/* Keys for one exchange, and the agreement with a peer. */
#include "sdk/openssl/domain/stand_ins.h"

#include <openssl/core_names.h>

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
        return NULL;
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

long agree(const struct kw_tls_agree *request)
{
    uint8_t point[KW_TLS_MAX_POINT];
    struct secret secret;
    if (!take(point, sizeof(point), request->peer))
        return KW_TLS_BAD_REQUEST;
    EVP_PKEY *key = kw_handle_get(request->key, EXCHANGE_KEY);
    if (!key)
        return KW_TLS_BAD_REQUEST;
    bool done = derive(key, point, request->peer.size, &secret);
    /* A key serves once, so that nothing left in the domain can redo the exchange. */
    kw_handle_close(request->key, EXCHANGE_KEY);
    kw_handle_put(request->key);
    return done ? give_stand_in(request->secret, SHARED_SECRET, secret.bytes, secret.size)
                : KW_TLS_FAILED;
}
