/* SPDX-License-Identifier: Apache-2.0 */
/* TLS 1.2's RSA key exchange. No other padding is offered: its errors would make an oracle. */
#include "sdk/openssl/provider/key.h"

#include <openssl/prov_ssl.h>
#include <openssl/rsa.h>
#include <stdlib.h>

struct decrypter {
    struct kw_tls_decrypt request;
    int padding;
};

static void *new_decrypter(void *provider)
{
    (void)provider;
    return calloc(1, sizeof(struct decrypter));
}

static int set_params(struct decrypter *decrypter, const OSSL_PARAM params[])
{
    const OSSL_PARAM *padding = OSSL_PARAM_locate_const(params, OSSL_ASYM_CIPHER_PARAM_PAD_MODE);
    const OSSL_PARAM *client =
        OSSL_PARAM_locate_const(params, OSSL_ASYM_CIPHER_PARAM_TLS_CLIENT_VERSION);
    const OSSL_PARAM *negotiated =
        OSSL_PARAM_locate_const(params, OSSL_ASYM_CIPHER_PARAM_TLS_NEGOTIATED_VERSION);
    return (!padding || OSSL_PARAM_get_int(padding, &decrypter->padding)) &&
           (!client || OSSL_PARAM_get_uint(client, &decrypter->request.client_version)) &&
           (!negotiated || OSSL_PARAM_get_uint(negotiated, &decrypter->request.negotiated_version));
}

static const OSSL_PARAM *list_params(void)
{
    static const OSSL_PARAM params[] = {
        OSSL_PARAM_int(OSSL_ASYM_CIPHER_PARAM_PAD_MODE, NULL),
        OSSL_PARAM_uint(OSSL_ASYM_CIPHER_PARAM_TLS_CLIENT_VERSION, NULL),
        OSSL_PARAM_uint(OSSL_ASYM_CIPHER_PARAM_TLS_NEGOTIATED_VERSION, NULL),
        OSSL_PARAM_END,
    };
    return params;
}

static int begin(struct decrypter *decrypter, const struct key *key, const OSSL_PARAM params[])
{
    *decrypter = (struct decrypter){.request.key = key->handle};
    return set_params(decrypter, params);
}

static int decrypt(struct decrypter *decrypter, uint8_t *output, size_t *size, size_t room,
                   const uint8_t *input, size_t input_size)
{
    if (decrypter->padding != RSA_PKCS1_WITH_TLS_PADDING)
        return refuse("was refused a decryption with a key of domain \"%s\", which decrypts only "
                      "for TLS key exchange",
                      monitor->rule.domain);
    decrypter->request.input = (struct kw_tls_bytes){input, input_size};
    decrypter->request.premaster = (struct kw_tls_room){output, room};
    *size = SSL_MAX_MASTER_KEY_LENGTH;
    return !output || ask(KW_TLS_DECRYPT, &decrypter->request) > 0;
}

static const OSSL_DISPATCH functions[] = {
    DISPATCH(ASYM_CIPHER_NEWCTX, new_decrypter),
    DISPATCH(ASYM_CIPHER_FREECTX, free),
    DISPATCH(ASYM_CIPHER_DECRYPT_INIT, begin),
    DISPATCH(ASYM_CIPHER_DECRYPT, decrypt),
    DISPATCH(ASYM_CIPHER_SET_CTX_PARAMS, set_params),
    DISPATCH(ASYM_CIPHER_SETTABLE_CTX_PARAMS, list_params),
    DISPATCH_END,
};

const OSSL_ALGORITHM decrypters[] = {ALGORITHM(OPERATION_NAME, functions), ALGORITHMS_END};
