/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The signatures of a usual handshake. They go through libcrypto's older interfaces, which touch
 * few pages: a gate call on the mprotect back end pays for each one that is resident.
 */
#include "sdk/openssl/domain/domain.h"

#include <openssl/ec.h>
#include <openssl/rsa.h>

/* Each of these returns the signature's size, or 0. */

static size_t sign_rsa(RSA *rsa, const struct kw_tls_sign *request, uint8_t *signature)
{
    uint8_t value[EVP_MAX_MD_SIZE];
    uint8_t padded[MAX_RSA];
    unsigned size = 0;
    const EVP_MD *digest = digest_with_number(request->digest);
    if (!digest || request->input.size != (size_t)EVP_MD_get_size(digest) ||
        !take(value, sizeof(value), request->input))
        return 0;
    if (!request->pss)
        return RSA_sign(request->digest, value, request->input.size, signature, &size, rsa) ? size
                                                                                            : 0;
    if (!RSA_padding_add_PKCS1_PSS(rsa, padded, value, digest, request->salt_size))
        return 0;
    int result = RSA_private_encrypt(RSA_size(rsa), padded, signature, rsa, RSA_NO_PADDING);
    return result > 0 ? (size_t)result : 0;
}

static size_t sign_ec(EC_KEY *ec, const struct kw_tls_sign *request, uint8_t *signature)
{
    uint8_t value[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    bool done = take(value, sizeof(value), request->input) &&
                ECDSA_sign(0, value, (int)request->input.size, signature, &size, ec);
    return done ? size : 0;
}

long sign(const struct kw_tls_sign *request)
{
    uint8_t signature[MAX_RSA];
    size_t size = 0;
    EVP_PKEY *key = kw_handle_get(request->key, FILE_KEY);
    if (!key)
        return KW_TLS_BAD_REQUEST;
    if (EVP_PKEY_get_id(key) == EVP_PKEY_RSA)
        size = sign_rsa((RSA *)EVP_PKEY_get0_RSA(key), request, signature);
    else if (EVP_PKEY_get_id(key) == EVP_PKEY_EC)
        size = sign_ec((EC_KEY *)EVP_PKEY_get0_EC_KEY(key), request, signature);
    kw_handle_put(request->key);
    return size ? give(request->signature, signature, size) : KW_TLS_FAILED;
}
