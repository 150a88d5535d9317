/* SPDX-License-Identifier: Apache-2.0 */
/* The key managers. They answer every question from the public half, and export nothing else. */
#include "sdk/openssl/provider/key.h"

#include <stdlib.h>
#include <string.h>

void free_key(struct key *key)
{
    if (!key)
        return;
    close_handle(key->handle);
    EVP_PKEY_free(key->public_half);
    free(key);
}

/* The reference is the address of the decoder's pointer, and the key changes hands. */
static void *load(const void *reference, size_t size)
{
    if (size != sizeof(struct key *))
        return NULL;
    struct key **owner = (struct key **)reference;
    struct key *key = *owner;
    *owner = NULL;
    return key;
}

static int has(const struct key *key, int selection)
{
    if (!key || ((selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) && !key->handle))
        return 0;
    return !(selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY) || key->public_half || key->point.size;
}

/* The domain checks a peer's point when it uses it. */
static int validate(const struct key *key, int selection, int kind)
{
    (void)kind;
    return has(key, selection);
}

static void *duplicate(const struct key *key, int selection)
{
    if (!key->group || (selection & OSSL_KEYMGMT_SELECT_KEYPAIR))
        return NULL;
    struct key *copy = calloc(1, sizeof(*copy));
    if (copy)
        copy->group = key->group;
    return copy;
}

static int export(const struct key *key, int selection, OSSL_CALLBACK *callback, void *data)
{
    if (!key->public_half || (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY))
        return 0;
    return EVP_PKEY_export(key->public_half, selection, callback, data);
}

static bool answer(const struct key *key, OSSL_PARAM *param)
{
    if (strcmp(param->key, OSSL_PKEY_PARAM_BITS) == 0)
        return OSSL_PARAM_set_int(param, key->group->bits);
    if (strcmp(param->key, OSSL_PKEY_PARAM_SECURITY_BITS) == 0)
        return OSSL_PARAM_set_int(param, (int)key->group->security_bits);
    if (strcmp(param->key, OSSL_PKEY_PARAM_MAX_SIZE) == 0)
        return OSSL_PARAM_set_int(param, (int)key->group->secret_size);
    if (strcmp(param->key, OSSL_PKEY_PARAM_GROUP_NAME) == 0)
        return OSSL_PARAM_set_utf8_string(param, key->group->name);
    if (strcmp(param->key, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY) == 0)
        return OSSL_PARAM_set_octet_string(param, key->point.bytes, key->point.size);
    return true;
}

static int get_params(const struct key *key, OSSL_PARAM params[])
{
    if (key->public_half)
        return EVP_PKEY_get_params(key->public_half, params);
    for (OSSL_PARAM *param = params; param && param->key; param++) {
        if (!answer(key, param))
            return 0;
    }
    return 1;
}

static int set_params(struct key *key, const OSSL_PARAM params[])
{
    struct kw_tls_bytes point = {0};
    if (!read_bytes(params, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, &point))
        return 0;
    if (!point.data)
        return 1;
    if (key->handle || point.size > sizeof(key->point.bytes))
        return 0;
    memcpy(key->point.bytes, point.data, point.size);
    key->point.size = (uint32_t)point.size;
    return 1;
}

static const OSSL_PARAM known_params[] = {
    OSSL_PARAM_int(OSSL_PKEY_PARAM_BITS, NULL),
    OSSL_PARAM_int(OSSL_PKEY_PARAM_SECURITY_BITS, NULL),
    OSSL_PARAM_int(OSSL_PKEY_PARAM_MAX_SIZE, NULL),
    OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, NULL, 0),
    OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, NULL, 0),
    OSSL_PARAM_END,
};

static const OSSL_PARAM *list_params(void)
{
    return known_params;
}

static const char *operation_name(int operation)
{
    (void)operation;
    return OPERATION_NAME;
}

#define COMMON_FUNCTIONS                                                                           \
    DISPATCH(KEYMGMT_LOAD, load), DISPATCH(KEYMGMT_FREE, free_key), DISPATCH(KEYMGMT_HAS, has),    \
        DISPATCH(KEYMGMT_VALIDATE, validate), DISPATCH(KEYMGMT_DUP, duplicate),                    \
        DISPATCH(KEYMGMT_EXPORT, export), DISPATCH(KEYMGMT_EXPORT_TYPES, list_params),             \
        DISPATCH(KEYMGMT_GET_PARAMS, get_params), DISPATCH(KEYMGMT_GETTABLE_PARAMS, list_params),  \
        DISPATCH(KEYMGMT_SET_PARAMS, set_params), DISPATCH(KEYMGMT_SETTABLE_PARAMS, list_params),  \
        DISPATCH(KEYMGMT_QUERY_OPERATION_NAME, operation_name)

#define EXCHANGE_MANAGER(name, type)                                                               \
    static void *begin_##name(void *provider, int selection, const OSSL_PARAM params[])            \
    {                                                                                              \
        (void)provider;                                                                            \
        return begin_generation(type, selection, params);                                          \
    }                                                                                              \
    static const OSSL_DISPATCH name##_manager[] = {                                                \
        COMMON_FUNCTIONS,                                                                          \
        DISPATCH(KEYMGMT_GEN_INIT, begin_##name),                                                  \
        DISPATCH(KEYMGMT_GEN_SET_TEMPLATE, set_generation_template),                               \
        DISPATCH(KEYMGMT_GEN_SET_PARAMS, set_generation_params),                                   \
        DISPATCH(KEYMGMT_GEN_SETTABLE_PARAMS, generation_params),                                  \
        DISPATCH(KEYMGMT_GEN, generate),                                                           \
        DISPATCH(KEYMGMT_GEN_CLEANUP, free),                                                       \
        DISPATCH_END,                                                                              \
    }

EXCHANGE_MANAGER(x25519, KW_TLS_X25519);
EXCHANGE_MANAGER(x448, KW_TLS_X448);
EXCHANGE_MANAGER(x25519_ml_kem, KW_TLS_X25519_ML_KEM);
EXCHANGE_MANAGER(p256_ml_kem, KW_TLS_P256_ML_KEM);
EXCHANGE_MANAGER(p384_ml_kem, KW_TLS_P384_ML_KEM);
EXCHANGE_MANAGER(ec, KW_TLS_EC);
static const OSSL_DISPATCH file_manager[] = {COMMON_FUNCTIONS, DISPATCH_END};

const OSSL_ALGORITHM key_managers[] = {
    ALGORITHM("X25519:1.3.101.110", x25519_manager),
    ALGORITHM("X448:1.3.101.111", x448_manager),
    ALGORITHM("X25519MLKEM768", x25519_ml_kem_manager),
    ALGORITHM("SecP256r1MLKEM768", p256_ml_kem_manager),
    ALGORITHM("SecP384r1MLKEM1024", p384_ml_kem_manager),
    ALGORITHM(EC_NAMES, ec_manager),
    ALGORITHM(RSA_NAMES, file_manager),
    ALGORITHM(ED25519_NAMES, file_manager),
    ALGORITHM("ML-DSA-44", file_manager),
    ALGORITHM("ML-DSA-65", file_manager),
    ALGORITHM("ML-DSA-87", file_manager),
    ALGORITHMS_END,
};
