/* SPDX-License-Identifier: Apache-2.0 */
/* Turns a stub into a key, by having the domain load the real one. */
#include "sdk/openssl/provider/key.h"

#include <openssl/core_object.h>
#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>

/* With PKCS#8's own bytes. */
#define STUB_ROOM (KW_TLS_STUB_HEADER + KW_TLS_MAX_PATH + 64)

static const char *const type_names[] = {KW_TLS_FILE_KEY_NAMES};

static struct key *load_key(const char *path, uint32_t number)
{
    struct kw_tls_public_key half = {0};
    struct kw_tls_load_key request = {{path, strlen(path)}, number, {&half, sizeof(half)}};
    struct key *key = calloc(1, sizeof(*key));
    if (!key)
        return NULL;
    key->handle = monitor->enter(KW_TLS_LOAD_KEY, &request);
    bool loaded = !kw_tls_failed(key->handle);
    key->type = half.type;
    const uint8_t *bytes = half.bytes;
    if (loaded && half.type >= KW_TLS_ED25519)
        key->public_half =
            EVP_PKEY_new_raw_public_key_ex(NULL, type_names[half.type], NULL, bytes, half.size);
    else if (loaded)
        key->public_half = d2i_PUBKEY(NULL, &bytes, half.size);
    if (key->public_half)
        return key;
    refuse("can't load the key %s into domain \"%s\": %s", path, monitor->rule.domain,
           error_text(loaded ? KW_TLS_DAMAGED : key->handle));
    free_key(key);
    return NULL;
}

/* Copies out the octet string of a stub for that type of key, and ends it with a NUL. */
static bool read_stub(OSSL_CORE_BIO *input, enum kw_tls_key_type type, char text[STUB_ROOM])
{
    static const char *const oids[] = {KW_TLS_FILE_KEY_OIDS};
    uint8_t der[STUB_ROOM];
    size_t size = 0;
    if (!core_read(input, der, sizeof(der), &size) ||
        !memmem(der, size, KW_TLS_STUB_MARK, sizeof(KW_TLS_STUB_MARK)))
        return false;
    const uint8_t *content = der;
    const ASN1_OBJECT *algorithm = NULL;
    int length = 0;
    char oid[32];
    PKCS8_PRIV_KEY_INFO *stub = d2i_PKCS8_PRIV_KEY_INFO(NULL, &content, (long)size);
    bool ours = stub && PKCS8_pkey_get0(&algorithm, &content, &length, NULL, stub) &&
                length > (int)KW_TLS_STUB_HEADER &&
                OBJ_obj2txt(oid, sizeof(oid), algorithm, 1) > 0 && strcmp(oid, oids[type]) == 0;
    if (ours) {
        memcpy(text, content, (size_t)length);
        text[length] = '\0';
    }
    PKCS8_PRIV_KEY_INFO_free(stub);
    return ours;
}

/* Returning 1 without a call back tells OpenSSL that the input is not ours. */
static int decode(const enum kw_tls_key_type *type, OSSL_CORE_BIO *input, int selection,
                  OSSL_CALLBACK *callback, void *data, OSSL_PASSPHRASE_CALLBACK *ask_passphrase,
                  void *passphrase_data)
{
    (void)selection, (void)ask_passphrase, (void)passphrase_data;
    char stub[STUB_ROOM];
    if (!read_stub(input, *type, stub))
        return 1;
    struct key *key = load_key(stub + KW_TLS_STUB_HEADER, (uint8_t)stub[KW_TLS_STUB_HEADER - 1]);
    if (!key)
        return 0;

    int kind = OSSL_OBJECT_PKEY;
    OSSL_PARAM object[] = {
        OSSL_PARAM_construct_int(OSSL_OBJECT_PARAM_TYPE, &kind),
        OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_TYPE, (char *)type_names[key->type],
                                         0),
        OSSL_PARAM_construct_octet_string(OSSL_OBJECT_PARAM_REFERENCE, &key, sizeof(struct key *)),
        OSSL_PARAM_END,
    };
    int result = callback(object, data);
    free_key(key);
    return result;
}

static int does_selection(void *provider, int selection)
{
    (void)provider;
    return !selection || (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY);
}

/* OpenSSL asks, without a check, if the file has got another type of key since it was opened. */
static int export_nothing(void)
{
    return 0;
}

#define DECODER(name, type)                                                                        \
    static const void *begin_##name(void)                                                          \
    {                                                                                              \
        static const enum kw_tls_key_type context = type;                                          \
        return &context;                                                                           \
    }                                                                                              \
    static const OSSL_DISPATCH name##_decoder[] =                                                  \
        {                                                                                          \
            DISPATCH(DECODER_NEWCTX, begin_##name),                                                \
            DISPATCH(DECODER_FREECTX, free_stateless),                                             \
            DISPATCH(DECODER_DOES_SELECTION, does_selection),                                      \
            DISPATCH(DECODER_DECODE, decode),                                                      \
            DISPATCH(DECODER_EXPORT_OBJECT, export_nothing),                                       \
            DISPATCH_END,                                                                          \
    }

DECODER(rsa, KW_TLS_RSA);
DECODER(ec, KW_TLS_EC);
DECODER(ed25519, KW_TLS_ED25519);
DECODER(ml_dsa_44, KW_TLS_ML_DSA_44);
DECODER(ml_dsa_65, KW_TLS_ML_DSA_65);
DECODER(ml_dsa_87, KW_TLS_ML_DSA_87);

#define OF_STUBS PROPERTIES ",input=der,structure=PrivateKeyInfo"

const OSSL_ALGORITHM decoders[] = {
    {RSA_NAMES, OF_STUBS, rsa_decoder, NULL},
    {EC_NAMES, OF_STUBS, ec_decoder, NULL},
    {ED25519_NAMES, OF_STUBS, ed25519_decoder, NULL},
    {"ML-DSA-44", OF_STUBS, ml_dsa_44_decoder, NULL},
    {"ML-DSA-65", OF_STUBS, ml_dsa_65_decoder, NULL},
    {"ML-DSA-87", OF_STUBS, ml_dsa_87_decoder, NULL},
    ALGORITHMS_END,
};
