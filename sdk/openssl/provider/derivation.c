/* SPDX-License-Identifier: Apache-2.0 */
/* The key schedules of TLS 1.3 and 1.2. libssl gives every parameter with the call to derive. */
#include "sdk/openssl/provider/provider.h"

#include <openssl/kdf.h>
#include <string.h>

#define MAX_SEED 1024

static int derive_tls13(void *context, uint8_t *output, size_t size, const OSSL_PARAM params[])
{
    (void)context;
    struct kw_tls_expand expand = {.output = {output, size}};
    struct kw_tls_bytes salt = {0};
    int mode = 0;
    if (!OSSL_PARAM_get_int(OSSL_PARAM_locate_const(params, OSSL_KDF_PARAM_MODE), &mode) ||
        !read_digest(params, OSSL_KDF_PARAM_DIGEST, &expand.digest) ||
        !read_bytes(params, OSSL_KDF_PARAM_KEY, &expand.secret))
        return 0;
    if (mode == EVP_KDF_HKDF_MODE_EXPAND_ONLY)
        return read_bytes(params, OSSL_KDF_PARAM_LABEL, &expand.label) &&
               read_bytes(params, OSSL_KDF_PARAM_DATA, &expand.context) &&
               ask(KW_TLS_EXPAND, &expand) > 0;
    if (mode != EVP_KDF_HKDF_MODE_EXTRACT_ONLY || !read_bytes(params, OSSL_KDF_PARAM_SALT, &salt))
        return 0;
    struct kw_tls_extract extract = {expand.digest, salt, expand.secret, expand.output};
    return ask(KW_TLS_EXTRACT, &extract) > 0;
}

static int derive_tls12(void *context, uint8_t *output, size_t size, const OSSL_PARAM params[])
{
    (void)context;
    uint8_t seed[MAX_SEED];
    struct kw_tls_prf request = {.seed = {seed, 0}, .output = {output, size}};
    for (const OSSL_PARAM *part = params;
         (part = OSSL_PARAM_locate_const(part, OSSL_KDF_PARAM_SEED)); part++) {
        if (part->data_size > sizeof(seed) - request.seed.size)
            return 0;
        if (part->data_size)
            memcpy(seed + request.seed.size, part->data, part->data_size);
        request.seed.size += part->data_size;
    }
    return read_digest(params, OSSL_KDF_PARAM_DIGEST, &request.digest) &&
           read_bytes(params, OSSL_KDF_PARAM_SECRET, &request.secret) &&
           ask(KW_TLS_PRF, &request) > 0;
}

static const OSSL_DISPATCH tls13[] = {
    DISPATCH(KDF_NEWCTX, new_stateless),
    DISPATCH(KDF_FREECTX, free_stateless),
    DISPATCH(KDF_DERIVE, derive_tls13),
    DISPATCH_END,
};

static const OSSL_DISPATCH tls12[] = {
    DISPATCH(KDF_NEWCTX, new_stateless),
    DISPATCH(KDF_FREECTX, free_stateless),
    DISPATCH(KDF_DERIVE, derive_tls12),
    DISPATCH_END,
};

const OSSL_ALGORITHM derivations[] = {
    ALGORITHM(OSSL_KDF_NAME_TLS1_3_KDF, tls13),
    ALGORITHM(OSSL_KDF_NAME_TLS1_PRF, tls12),
    ALGORITHMS_END,
};
