/* SPDX-License-Identifier: Apache-2.0 */
/* Key exchange: the groups, keys that last for one handshake, and the agreement. */
#include "sdk/openssl/provider/key.h"

#include <openssl/prov_ssl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HYBRID(type, name) KW_TLS_HYBRID(type), type, name, name

static const struct group groups[] = {
    {NID_X25519, KW_TLS_X25519, "X25519", "x25519", 29, 253, 128, 32, 0},
    {NID_X448, KW_TLS_X448, "X448", "x448", 30, 448, 224, 56, 0},
    {NID_X9_62_prime256v1, KW_TLS_EC, "prime256v1", "secp256r1", 23, 256, 128, 32, 0},
    {NID_secp384r1, KW_TLS_EC, "secp384r1", "secp384r1", 24, 384, 192, 48, 0},
    {NID_secp521r1, KW_TLS_EC, "secp521r1", "secp521r1", 25, 521, 256, 66, 0},
    {HYBRID(KW_TLS_X25519_ML_KEM, "X25519MLKEM768"), 4588, 768, 192, 64, 1120},
    {HYBRID(KW_TLS_P256_ML_KEM, "SecP256r1MLKEM768"), 4587, 768, 192, 64, 1153},
    {HYBRID(KW_TLS_P384_ML_KEM, "SecP384r1MLKEM1024"), 4589, 1024, 256, 80, 1665},
};
static const char *const nist_names[COUNT(groups)] = {NULL, NULL, "P-256", "P-384", "P-521"};

#define each_group(group)                                                                          \
    for (const struct group *group = groups; (group) < groups + COUNT(groups); (group)++)

const struct group *group_with_id(unsigned tls_id)
{
    each_group (group) {
        if (group->tls_id == tls_id)
            return group;
    }
    return NULL;
}

static int offer(const struct group *group, const char *name, OSSL_CALLBACK *callback, void *data)
{
    unsigned id = group->tls_id;
    unsigned security_bits = group->security_bits;
    unsigned hybrid = group->ciphertext_size != 0;
    int first_tls = hybrid ? TLS1_3_VERSION : TLS1_VERSION;
    int first_dtls = hybrid ? -1 : DTLS1_VERSION;
    int last_dtls = hybrid ? -1 : 0;
    int no_limit = 0;
    const char *manager = group->type == KW_TLS_EC ? "EC" : group->name;
    const OSSL_PARAM params[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_CAPABILITY_TLS_GROUP_NAME, (char *)name, 0),
        OSSL_PARAM_construct_utf8_string(OSSL_CAPABILITY_TLS_GROUP_NAME_INTERNAL,
                                         (char *)group->name, 0),
        OSSL_PARAM_construct_utf8_string(OSSL_CAPABILITY_TLS_GROUP_ALG, (char *)manager, 0),
        OSSL_PARAM_construct_uint(OSSL_CAPABILITY_TLS_GROUP_ID, &id),
        OSSL_PARAM_construct_uint(OSSL_CAPABILITY_TLS_GROUP_SECURITY_BITS, &security_bits),
        OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MIN_TLS, &first_tls),
        OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MAX_TLS, &no_limit),
        OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MIN_DTLS, &first_dtls),
        OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MAX_DTLS, &last_dtls),
        OSSL_PARAM_construct_uint(OSSL_CAPABILITY_TLS_GROUP_IS_KEM, &hybrid),
        OSSL_PARAM_END,
    };
    return callback(params, data);
}

/* libssl takes each group only from the provider whose key manager it would use. */
int list_groups(OSSL_CALLBACK *callback, void *data)
{
    each_group (group) {
        if (group->ciphertext_size && !post_quantum)
            continue;
        const char *alias = nist_names[group - groups];
        if (!offer(group, group->tls_name, callback, data) ||
            (alias && !offer(group, alias, callback, data)))
            return 0;
    }
    return 1;
}

struct generation {
    const struct group *group;
    enum kw_tls_key_type type;
    bool key_pair; /* Otherwise the key is only a place for the peer's point. */
};

void *begin_generation(enum kw_tls_key_type type, int selection, const OSSL_PARAM params[])
{
    struct generation *generation = malloc(sizeof(*generation));
    if (!generation)
        return NULL;
    *generation = (struct generation){NULL, type, selection & OSSL_KEYMGMT_SELECT_KEYPAIR};
    each_group (group) {
        if (group->ciphertext_size && group->type == type)
            generation->group = group;
    }
    if (set_generation_params(generation, params))
        return generation;
    free(generation);
    return NULL;
}

int set_generation_template(void *context, void *key)
{
    struct generation *generation = context;
    generation->group = ((const struct key *)key)->group;
    return generation->group != NULL;
}

int set_generation_params(void *context, const OSSL_PARAM params[])
{
    struct generation *generation = context;
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, OSSL_PKEY_PARAM_GROUP_NAME);
    const char *name = NULL;
    if (!param)
        return 1;
    if (!OSSL_PARAM_get_utf8_string_ptr(param, &name))
        return 0;
    each_group (group) {
        if (group->type == generation->type && strcasecmp(group->name, name) == 0)
            generation->group = group;
    }
    return generation->group != NULL;
}

const OSSL_PARAM *generation_params(void *context, void *provider)
{
    static const OSSL_PARAM params[] = {
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, NULL, 0),
        OSSL_PARAM_END,
    };
    (void)context, (void)provider;
    return params;
}

void *generate(void *context, OSSL_CALLBACK *progress, void *data)
{
    (void)progress, (void)data;
    const struct generation *generation = context;
    struct key *key = generation->group ? calloc(1, sizeof(*key)) : NULL;
    if (!key)
        return NULL;
    key->group = generation->group;
    struct kw_tls_generate request = {key->group->number, {&key->point, sizeof(key->point)}};
    if (generation->key_pair)
        key->handle = ask(KW_TLS_GENERATE, &request);
    if (!kw_tls_failed(key->handle))
        return key;
    free(key);
    return NULL;
}

struct agreement {
    const struct key *key;
    struct kw_tls_point peer;
};

static void *new_agreement(void *provider)
{
    (void)provider;
    return calloc(1, sizeof(struct agreement));
}

static int begin(struct agreement *agreement, const struct key *key, const OSSL_PARAM params[])
{
    (void)params;
    agreement->key = key;
    return key->group != NULL;
}

static int set_peer(struct agreement *agreement, const struct key *peer)
{
    agreement->peer = peer->point;
    return peer->group == agreement->key->group;
}

static int agree(struct agreement *agreement, uint8_t *secret, size_t *size, size_t room)
{
    struct kw_tls_agree request = {
        agreement->key->handle, {agreement->peer.bytes, agreement->peer.size}, {secret, room}};
    *size = agreement->key->group->secret_size;
    return !secret || ask(KW_TLS_AGREE, &request) > 0;
}

static const OSSL_DISPATCH functions[] = {
    DISPATCH(KEYEXCH_NEWCTX, new_agreement), DISPATCH(KEYEXCH_FREECTX, free),
    DISPATCH(KEYEXCH_INIT, begin),           DISPATCH(KEYEXCH_SET_PEER, set_peer),
    DISPATCH(KEYEXCH_DERIVE, agree),         DISPATCH_END,
};

/* In a hybrid group the server encapsulates a secret to the client's key, which is in "key". */
static int encapsulate(struct agreement *agreement, uint8_t *text, size_t *text_size,
                       uint8_t *secret, size_t *secret_size)
{
    const struct key *peer = agreement->key;
    struct kw_tls_encapsulate request = {peer->group->number,
                                         {peer->point.bytes, peer->point.size},
                                         {text, text ? *text_size : 0},
                                         {secret, text ? *secret_size : 0}};
    *text_size = peer->group->ciphertext_size;
    *secret_size = peer->group->secret_size;
    return !text || ask(KW_TLS_ENCAPSULATE, &request) > 0;
}

static int decapsulate(struct agreement *agreement, uint8_t *secret, size_t *secret_size,
                       const uint8_t *text, size_t text_size)
{
    struct kw_tls_agree request = {
        agreement->key->handle, {text, text_size}, {secret, secret ? *secret_size : 0}};
    *secret_size = agreement->key->group->secret_size;
    return !secret || ask(KW_TLS_AGREE, &request) > 0;
}

static const OSSL_DISPATCH hybrid_functions[] = {
    DISPATCH(KEM_NEWCTX, new_agreement),
    DISPATCH(KEM_FREECTX, free),
    DISPATCH(KEM_ENCAPSULATE_INIT, begin),
    DISPATCH(KEM_ENCAPSULATE, encapsulate),
    DISPATCH(KEM_DECAPSULATE_INIT, begin),
    DISPATCH(KEM_DECAPSULATE, decapsulate),
    DISPATCH_END,
};

const OSSL_ALGORITHM encapsulations[] = {ALGORITHM(OPERATION_NAME, hybrid_functions),
                                         ALGORITHMS_END};
const OSSL_ALGORITHM exchanges[] = {ALGORITHM(OPERATION_NAME, functions), ALGORITHMS_END};
