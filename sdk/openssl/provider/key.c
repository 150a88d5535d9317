/* SPDX-License-Identifier: Apache-2.0 */
/* The key managers. They answer every question from the public half, and export nothing else. */
#include "sdk/openssl/provider/key.h"

#include <stdlib.h>
#include <string.h>

/* An export with only this parameter stands for the key in "on_offer". No other import takes it. */
#define BY_REFERENCE "keywall-key"

const char *const type_names[] = {KW_TLS_FILE_KEY_TYPES(KW_TLS_TYPE_NAME)};

static __thread struct key *on_offer;

void free_key(struct key *key)
{
    while (key && atomic_fetch_sub(&key->others, 1) == 0) {
        struct key *origin = key->origin;
        if (!origin)
            close_handle(key->handle);
        EVP_PKEY_free(key->public_half);
        free(key);
        key = origin;
    }
}

static struct key *new_key(void *provider, enum kw_tls_key_type type)
{
    struct key *key = calloc(1, sizeof(*key));
    if (key) {
        key->type = type;
        key->library = library_of(provider);
    }
    return key;
}

static void share_private_half(struct key *copy, struct key *key)
{
    copy->origin = key->origin ? key->origin : key;
    copy->origin->others++;
    copy->handle = key->handle;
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
    if (!has(key, selection) || !key->public_half)
        return has(key, selection);
    if (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY)
        return ask(KW_TLS_OPERATE,
                   &(struct kw_tls_operate){.key = key->handle, .use = KW_TLS_USE_CHECK}) == 0;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(key->library, key->public_half, NULL);
    bool valid = context && EVP_PKEY_public_check(context) > 0;
    EVP_PKEY_CTX_free(context);
    return valid;
}

static int match(const struct key *key, const struct key *other, int selection)
{
    if (!key->public_half || !other->public_half)
        return !(selection & OSSL_KEYMGMT_SELECT_KEYPAIR) && key->group == other->group;
    if (selection & OSSL_KEYMGMT_SELECT_KEYPAIR)
        return EVP_PKEY_eq(key->public_half, other->public_half) == 1;
    return EVP_PKEY_parameters_eq(key->public_half, other->public_half) == 1;
}

static int import(struct key *key, int selection, const OSSL_PARAM params[])
{
    if (key->public_half || key->group)
        return 0;
    if (OSSL_PARAM_locate_const(params, BY_REFERENCE)) {
        if (!on_offer || !EVP_PKEY_up_ref(on_offer->public_half))
            return 0;
        key->public_half = on_offer->public_half;
        share_private_half(key, on_offer);
        on_offer = NULL;
        return 1;
    }
    EVP_PKEY_CTX *context =
        EVP_PKEY_CTX_new_from_name(key->library, type_names[key->type], NOT_OURS);
    bool done =
        context && EVP_PKEY_fromdata_init(context) > 0 &&
        EVP_PKEY_fromdata(context, &key->public_half, selection & ~OSSL_KEYMGMT_SELECT_PRIVATE_KEY,
                          (OSSL_PARAM *)params) > 0;
    EVP_PKEY_CTX_free(context);
    return done;
}

static int import_parameters(const OSSL_PARAM params[], void *key)
{
    return import(key, OSSL_KEYMGMT_SELECT_ALL_PARAMETERS, params);
}

static void *duplicate(struct key *key, int selection)
{
    bool pair = selection & OSSL_KEYMGMT_SELECT_KEYPAIR;
    struct key *copy = key->public_half || (key->group && !pair) ? calloc(1, sizeof(*copy)) : NULL;
    if (!copy)
        return NULL;
    copy->type = key->type;
    copy->library = key->library;
    copy->group = key->group;
    if (!key->public_half)
        return copy;
    if (pair)
        copy->public_half = EVP_PKEY_dup(key->public_half);
    else
        EVP_PKEY_export(key->public_half, EVP_PKEY_KEY_PARAMETERS, import_parameters, copy);
    if (key->handle && (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY))
        share_private_half(copy, key);
    if (copy->public_half)
        return copy;
    free_key(copy);
    return NULL;
}

static int refuse_export(struct key *key)
{
    if (atomic_exchange(&key->has_refused_export, true))
        return 0;
    return refuse("was refused the private half of a key, which stays in domain \"%s\"; OpenSSL "
                  "needs it to save or print a key, and for older functions such as "
                  "EVP_PKEY_get1_RSA",
                  monitor->rule.domain);
}

/* To use a key in another library context, OpenSSL exports it to our manager there. */
static int export(struct key *key, int selection, OSSL_CALLBACK *callback, void *data)
{
    if (!key->public_half)
        return 0;
    if (!key->handle || !(selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY))
        return EVP_PKEY_export(key->public_half, selection, callback, data);
    int unused = 0;
    const OSSL_PARAM offer[] = {OSSL_PARAM_int(BY_REFERENCE, &unused), OSSL_PARAM_END};
    on_offer = key;
    bool taken = callback(offer, data) && !on_offer;
    on_offer = NULL;
    return taken || refuse_export(key);
}

static bool asks_for_secret(OSSL_PARAM params[])
{
    static const char *const names[] = {
        OSSL_PKEY_PARAM_PRIV_KEY,         OSSL_PKEY_PARAM_RSA_D,
        OSSL_PKEY_PARAM_RSA_FACTOR1,      OSSL_PKEY_PARAM_RSA_FACTOR2,
        OSSL_PKEY_PARAM_RSA_EXPONENT1,    OSSL_PKEY_PARAM_RSA_EXPONENT2,
        OSSL_PKEY_PARAM_RSA_COEFFICIENT1, "seed",
    };
    for (size_t i = 0; i < COUNT(names); i++) {
        if (OSSL_PARAM_locate(params, names[i]))
            return true;
    }
    return false;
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

static int get_params(struct key *key, OSSL_PARAM params[])
{
    if (key->public_half && key->handle && asks_for_secret(params))
        return refuse_export(key);
    if (key->public_half)
        return EVP_PKEY_get_params(key->public_half, params);
    for (OSSL_PARAM *param = params; key->group && param && param->key; param++) {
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
    if (key->public_half && !(point.data && key->handle))
        return EVP_PKEY_set_params(key->public_half, (OSSL_PARAM *)params);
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
        DISPATCH(KEYMGMT_MATCH, match), DISPATCH(KEYMGMT_IMPORT, import),                          \
        DISPATCH(KEYMGMT_IMPORT_TYPES, list_params), DISPATCH(KEYMGMT_EXPORT, export),             \
        DISPATCH(KEYMGMT_EXPORT_TYPES, list_params), DISPATCH(KEYMGMT_GET_PARAMS, get_params),     \
        DISPATCH(KEYMGMT_GETTABLE_PARAMS, list_params), DISPATCH(KEYMGMT_SET_PARAMS, set_params),  \
        DISPATCH(KEYMGMT_SETTABLE_PARAMS, list_params),                                            \
        DISPATCH(KEYMGMT_QUERY_OPERATION_NAME, operation_name)

#define FILE_MANAGER(symbol, name, oid)                                                            \
    static void *new_##symbol(void *provider)                                                      \
    {                                                                                              \
        return new_key(provider, KW_TLS_##symbol);                                                 \
    }                                                                                              \
    static const OSSL_DISPATCH file_manager_##symbol[] = {                                         \
        COMMON_FUNCTIONS, DISPATCH(KEYMGMT_NEW, new_##symbol), DISPATCH_END};
KW_TLS_FILE_KEY_TYPES(FILE_MANAGER)

#define EXCHANGE_MANAGER(symbol, type_of_files)                                                    \
    static void *begin_##symbol(void *provider, int selection, const OSSL_PARAM params[])          \
    {                                                                                              \
        (void)provider;                                                                            \
        return begin_generation(KW_TLS_##symbol, selection, params);                               \
    }                                                                                              \
    static const OSSL_DISPATCH exchange_manager_##symbol[] = {                                     \
        COMMON_FUNCTIONS,                                                                          \
        DISPATCH(KEYMGMT_NEW, new_##type_of_files),                                                \
        DISPATCH(KEYMGMT_GEN_INIT, begin_##symbol),                                                \
        DISPATCH(KEYMGMT_GEN_SET_TEMPLATE, set_generation_template),                               \
        DISPATCH(KEYMGMT_GEN_SET_PARAMS, set_generation_params),                                   \
        DISPATCH(KEYMGMT_GEN_SETTABLE_PARAMS, generation_params),                                  \
        DISPATCH(KEYMGMT_GEN, generate),                                                           \
        DISPATCH(KEYMGMT_GEN_CLEANUP, free),                                                       \
        DISPATCH_END,                                                                              \
    }

/* A hybrid has no key in a file, so whatever is imported as one fails to parse. */
EXCHANGE_MANAGER(EC, EC);
EXCHANGE_MANAGER(X25519, X25519);
EXCHANGE_MANAGER(X448, X448);
EXCHANGE_MANAGER(X25519_ML_KEM, X25519);
EXCHANGE_MANAGER(P256_ML_KEM, X25519);
EXCHANGE_MANAGER(P384_ML_KEM, X25519);

#define LIST(symbol, name, oid) ALGORITHM(name, file_manager_##symbol),
const OSSL_ALGORITHM file_managers[] = {KW_TLS_FILE_KEY_TYPES(LIST) ALGORITHMS_END};

/* For the types that libssl signs with, or makes keys of. */
const OSSL_ALGORITHM session_managers[] = {
    ALGORITHM("EC", exchange_manager_EC),
    ALGORITHM("X25519", exchange_manager_X25519),
    ALGORITHM("X448", exchange_manager_X448),
    ALGORITHM("X25519MLKEM768", exchange_manager_X25519_ML_KEM),
    ALGORITHM("SecP256r1MLKEM768", exchange_manager_P256_ML_KEM),
    ALGORITHM("SecP384r1MLKEM1024", exchange_manager_P384_ML_KEM),
    ALGORITHM("RSA", file_manager_RSA),
    ALGORITHM("RSA-PSS", file_manager_RSA_PSS),
    ALGORITHM("ED25519", file_manager_ED25519),
    ALGORITHM("ED448", file_manager_ED448),
    ALGORITHM("ML-DSA-44", file_manager_ML_DSA_44),
    ALGORITHM("ML-DSA-65", file_manager_ML_DSA_65),
    ALGORITHM("ML-DSA-87", file_manager_ML_DSA_87),
    ALGORITHMS_END,
};
