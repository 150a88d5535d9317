/* SPDX-License-Identifier: Apache-2.0 */
/* Turns a stub into a key, by having the domain load the real one. */
#include "sdk/openssl/provider/key.h"

#include <openssl/core_object.h>
#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>

static const char *const type_names[] = {
    [KW_TLS_RSA] = "RSA",
    [KW_TLS_EC] = "EC",
    [KW_TLS_ED25519] = "ED25519",
};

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
    if (loaded && half.type == KW_TLS_ED25519)
        key->public_half = EVP_PKEY_new_raw_public_key_ex(NULL, "ED25519", NULL, bytes, half.size);
    else if (loaded)
        key->public_half = d2i_PUBKEY(NULL, &bytes, half.size);
    if (key->public_half)
        return key;
    refuse("can't load the key %s into domain \"%s\": %s", path, monitor->rule.domain,
           error_text(loaded ? KW_TLS_DAMAGED : key->handle));
    free_key(key);
    return NULL;
}

/* Returning 1 without a call back tells OpenSSL that the input is not ours. */
static int decode(void *context, OSSL_CORE_BIO *input, int selection, OSSL_CALLBACK *callback,
                  void *data, OSSL_PASSPHRASE_CALLBACK *ask_passphrase, void *passphrase_data)
{
    (void)context, (void)selection, (void)ask_passphrase, (void)passphrase_data;
    char stub[KW_TLS_STUB_HEADER + KW_TLS_MAX_PATH];
    size_t size = 0;
    if (!core_read(input, stub, sizeof(stub) - 1, &size) || size <= KW_TLS_STUB_HEADER ||
        memcmp(stub + 4, KW_TLS_STUB_MARK, sizeof(KW_TLS_STUB_MARK)) != 0)
        return 1;
    stub[size] = '\0';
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

static const OSSL_DISPATCH functions[] = {
    DISPATCH(DECODER_NEWCTX, new_stateless),
    DISPATCH(DECODER_FREECTX, free_stateless),
    DISPATCH(DECODER_DOES_SELECTION, does_selection),
    DISPATCH(DECODER_DECODE, decode),
    DISPATCH_END,
};

/* A stub doesn't tell its key's type, so one decoder, under one name, serves for all three. */
const OSSL_ALGORITHM decoders[] = {
    {RSA_NAMES, PROPERTIES ",input=der,structure=PrivateKeyInfo", functions, NULL},
    ALGORITHMS_END,
};
