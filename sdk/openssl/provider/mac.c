/* SPDX-License-Identifier: Apache-2.0 */
/* HMAC under a stand-in for its key. The input is gathered here, for one gate call at the end. */
#include "sdk/openssl/provider/provider.h"

#include <stdlib.h>
#include <string.h>

struct mac {
    int digest;
    uint8_t key[EVP_MAX_MD_SIZE];
    size_t key_size;
    uint8_t *input;
    size_t input_size;
};

static void *new_mac(void *provider)
{
    (void)provider;
    return calloc(1, sizeof(struct mac));
}

static void free_mac(struct mac *mac)
{
    if (mac)
        free(mac->input);
    free(mac);
}

static int add(struct mac *mac, const uint8_t *data, size_t size)
{
    if (!size)
        return 1;
    if (size > KW_TLS_MAX_MESSAGE - mac->input_size)
        return 0;
    uint8_t *input = realloc(mac->input, mac->input_size + size);
    if (!input)
        return 0;
    memcpy(input + mac->input_size, data, size);
    mac->input = input;
    mac->input_size += size;
    return 1;
}

static void *duplicate(const struct mac *mac)
{
    struct mac *copy = malloc(sizeof(*copy));
    if (!copy)
        return NULL;
    *copy = *mac;
    copy->input = NULL;
    copy->input_size = 0;
    if (add(copy, mac->input, mac->input_size))
        return copy;
    free_mac(copy);
    return NULL;
}

static int set_params(struct mac *mac, const OSSL_PARAM params[])
{
    return read_digest(params, OSSL_MAC_PARAM_DIGEST, &mac->digest);
}

static int get_params(const struct mac *mac, OSSL_PARAM params[])
{
    OSSL_PARAM *size = OSSL_PARAM_locate(params, OSSL_MAC_PARAM_SIZE);
    const EVP_MD *digest = EVP_get_digestbynid(mac->digest);
    return !size || (digest && OSSL_PARAM_set_int(size, EVP_MD_get_size(digest)));
}

static const OSSL_PARAM *list_params(void)
{
    static const OSSL_PARAM params[] = {
        OSSL_PARAM_utf8_string(OSSL_MAC_PARAM_DIGEST, NULL, 0),
        OSSL_PARAM_size_t(OSSL_MAC_PARAM_SIZE, NULL),
        OSSL_PARAM_END,
    };
    return params;
}

static int begin(struct mac *mac, const uint8_t *key, size_t size, const OSSL_PARAM params[])
{
    if (size > sizeof(mac->key))
        return 0;
    if (key) {
        memcpy(mac->key, key, size);
        mac->key_size = size;
    }
    mac->input_size = 0;
    return set_params(mac, params);
}

static int finish(struct mac *mac, uint8_t *output, size_t *size, size_t room)
{
    struct kw_tls_mac request = {
        mac->digest, {mac->key, mac->key_size}, {mac->input, mac->input_size}, {output, room}};
    long result = ask(KW_TLS_MAC, &request);
    *size = result > 0 ? (size_t)result : 0;
    return result > 0;
}

static const OSSL_DISPATCH functions[] = {
    DISPATCH(MAC_NEWCTX, new_mac),
    DISPATCH(MAC_FREECTX, free_mac),
    DISPATCH(MAC_DUPCTX, duplicate),
    DISPATCH(MAC_INIT, begin),
    DISPATCH(MAC_UPDATE, add),
    DISPATCH(MAC_FINAL, finish),
    DISPATCH(MAC_GET_CTX_PARAMS, get_params),
    DISPATCH(MAC_GETTABLE_CTX_PARAMS, list_params),
    DISPATCH(MAC_SET_CTX_PARAMS, set_params),
    DISPATCH(MAC_SETTABLE_CTX_PARAMS, list_params),
    DISPATCH_END,
};

const OSSL_ALGORITHM macs[] = {ALGORITHM("HMAC", functions), ALGORITHMS_END};
