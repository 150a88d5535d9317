/* SPDX-License-Identifier: Apache-2.0 */
/* Signing. The message is hashed out here, so that a signature takes one gate call. */
#include "sdk/openssl/provider/key.h"

#include <openssl/rsa.h>
#include <stdlib.h>
#include <string.h>

struct signer {
    const struct key *key; /* OpenSSL keeps it for as long as the operation. */
    int digest;
    int padding;
    int salt_size;
    EVP_MD_CTX *hash; /* Made at first use: libssl starts many signatures only to test a digest. */
};

static void *new_signer(void *provider, const char *query)
{
    (void)provider, (void)query;
    return calloc(1, sizeof(struct signer));
}

static void free_signer(struct signer *signer)
{
    EVP_MD_CTX_free(signer->hash);
    free(signer);
}

static void *duplicate(const struct signer *signer)
{
    struct signer *copy = malloc(sizeof(*copy));
    if (!copy)
        return NULL;
    *copy = *signer;
    if (!signer->hash)
        return copy;
    copy->hash = EVP_MD_CTX_new();
    if (copy->hash && EVP_MD_CTX_copy_ex(copy->hash, signer->hash))
        return copy;
    free_signer(copy);
    return NULL;
}

/* OpenSSL passes these settings as numbers or as words, depending on who set them. */
static bool read_setting(const OSSL_PARAM params[], const char *name, int *value)
{
    static const struct {
        const char *word;
        int value;
    } words[] = {
        {OSSL_PKEY_RSA_PAD_MODE_PKCSV15, RSA_PKCS1_PADDING},
        {OSSL_PKEY_RSA_PAD_MODE_PSS, RSA_PKCS1_PSS_PADDING},
        {OSSL_PKEY_RSA_PSS_SALT_LEN_DIGEST, RSA_PSS_SALTLEN_DIGEST},
        {OSSL_PKEY_RSA_PSS_SALT_LEN_MAX, RSA_PSS_SALTLEN_MAX},
        {OSSL_PKEY_RSA_PSS_SALT_LEN_AUTO, RSA_PSS_SALTLEN_MAX},
    };
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, name);
    if (!param || param->data_type != OSSL_PARAM_UTF8_STRING)
        return !param || OSSL_PARAM_get_int(param, value);
    for (size_t i = 0; i < COUNT(words); i++) {
        if (strcmp(param->data, words[i].word) == 0) {
            *value = words[i].value;
            return true;
        }
    }
    char *end = NULL;
    *value = (int)strtol(param->data, &end, 10);
    return !*end;
}

static int set_params(struct signer *signer, const OSSL_PARAM params[])
{
    return read_digest(params, OSSL_SIGNATURE_PARAM_DIGEST, &signer->digest) &&
           read_setting(params, OSSL_SIGNATURE_PARAM_PAD_MODE, &signer->padding) &&
           read_setting(params, OSSL_SIGNATURE_PARAM_PSS_SALTLEN, &signer->salt_size) &&
           (signer->padding == RSA_PKCS1_PADDING || signer->padding == RSA_PKCS1_PSS_PADDING);
}

static const OSSL_PARAM *list_params(void)
{
    static const OSSL_PARAM params[] = {
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, NULL, 0),
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PAD_MODE, NULL, 0),
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, NULL, 0),
        OSSL_PARAM_END,
    };
    return params;
}

static int begin_message(struct signer *signer, const char *digest, const struct key *key,
                         const OSSL_PARAM params[])
{
    EVP_MD_CTX_free(signer->hash);
    *signer = (struct signer){
        .key = key ? key : signer->key,
        .digest = digest && *digest ? digest_number(digest) : NID_undef,
        .padding = RSA_PKCS1_PADDING,
        .salt_size = RSA_PSS_SALTLEN_MAX,
    };
    return signer->key && signer->key->public_half && set_params(signer, params) &&
           (signer->key->type < KW_TLS_ED25519 || signer->digest == NID_undef);
}

static int begin(struct signer *signer, const struct key *key, const OSSL_PARAM params[])
{
    return begin_message(signer, NULL, key, params);
}

static int sign(struct signer *signer, uint8_t *signature, size_t *size, size_t room,
                const uint8_t *input, size_t input_size)
{
    struct kw_tls_sign request = {
        .key = signer->key->handle,
        .digest = signer->digest,
        .pss = signer->padding == RSA_PKCS1_PSS_PADDING,
        .salt_size = signer->salt_size,
        .input = {input, input_size},
        .signature = {signature, room},
    };
    long result =
        signature ? ask(KW_TLS_SIGN, &request) : EVP_PKEY_get_size(signer->key->public_half);
    if (result > 0)
        *size = (size_t)result;
    return result > 0;
}

static int add(struct signer *signer, const uint8_t *data, size_t size)
{
    if (!signer->hash) {
        EVP_MD *digest = EVP_MD_fetch(NULL, OBJ_nid2sn(signer->digest), NULL);
        signer->hash = EVP_MD_CTX_new();
        bool ready = digest && signer->hash && EVP_DigestInit_ex2(signer->hash, digest, NULL);
        EVP_MD_free(digest);
        if (!ready)
            return 0;
    }
    return EVP_DigestUpdate(signer->hash, data, size);
}

static int finish(struct signer *signer, uint8_t *signature, size_t *size, size_t room)
{
    uint8_t value[EVP_MAX_MD_SIZE];
    unsigned value_size = 0;
    if (signature &&
        !(add(signer, NULL, 0) && EVP_DigestFinal_ex(signer->hash, value, &value_size)))
        return 0;
    return sign(signer, signature, size, room, value, value_size);
}

static int sign_message(struct signer *signer, uint8_t *signature, size_t *size, size_t room,
                        const uint8_t *message, size_t message_size)
{
    if (!signature || signer->key->type >= KW_TLS_ED25519)
        return sign(signer, signature, size, room, message, message_size);
    return add(signer, message, message_size) && finish(signer, signature, size, room);
}

static const OSSL_DISPATCH functions[] = {
    DISPATCH(SIGNATURE_NEWCTX, new_signer),
    DISPATCH(SIGNATURE_FREECTX, free_signer),
    DISPATCH(SIGNATURE_DUPCTX, duplicate),
    DISPATCH(SIGNATURE_SIGN_INIT, begin),
    DISPATCH(SIGNATURE_SIGN, sign),
    DISPATCH(SIGNATURE_DIGEST_SIGN_INIT, begin_message),
    DISPATCH(SIGNATURE_DIGEST_SIGN_UPDATE, add),
    DISPATCH(SIGNATURE_DIGEST_SIGN_FINAL, finish),
    DISPATCH(SIGNATURE_DIGEST_SIGN, sign_message),
    DISPATCH(SIGNATURE_SET_CTX_PARAMS, set_params),
    DISPATCH(SIGNATURE_SETTABLE_CTX_PARAMS, list_params),
    DISPATCH_END,
};

const OSSL_ALGORITHM signatures[] = {ALGORITHM(OPERATION_NAME, functions), ALGORITHMS_END};
