/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The AEAD ciphers, as libssl uses them. Its several calls for one record are gathered here, and
 * the one that brings the data makes the only gate call.
 */
#include "sdk/openssl/provider/cipher.h"

#include <stdlib.h>
#include <string.h>

#define SEQUENCE_SIZE 8

static const struct cipher_shape shapes[] = {
    [KW_TLS_AES_128_GCM] = {EVP_CIPH_GCM_MODE, 16, KW_TLS_NONCE_SIZE, 1},
    [KW_TLS_AES_256_GCM] = {EVP_CIPH_GCM_MODE, 32, KW_TLS_NONCE_SIZE, 1},
    [KW_TLS_CHACHA20_POLY1305] = {0, 32, KW_TLS_NONCE_SIZE, 1},
};

struct records {
    struct kw_tls_record next;
    enum kw_tls_cipher cipher;
    bool encrypt;
    bool tls12; /* The next record comes whole, with its explicit nonce and its tag. */
    bool done;  /* The nonce has been used. */
    uint8_t iv[KW_TLS_NONCE_SIZE];
    uint8_t tag[KW_TLS_TAG_SIZE];
};

static size_t explicit_nonce_size(const struct records *records)
{
    return records->cipher == KW_TLS_CHACHA20_POLY1305 ? 0 : EVP_GCM_TLS_EXPLICIT_IV_LEN;
}

static void free_records(struct records *records)
{
    close_handle(records->next.cipher);
    free(records);
}

static int begin(struct records *records, bool encrypt, struct kw_tls_bytes key,
                 struct kw_tls_bytes iv)
{
    if (key.data) {
        struct kw_tls_new_cipher request = {records->cipher, encrypt, key};
        close_handle(records->next.cipher);
        records->encrypt = encrypt;
        records->next.cipher = ask(KW_TLS_NEW_CIPHER, &request);
        if (kw_tls_failed(records->next.cipher))
            return 0;
    }
    if (iv.data && iv.size == sizeof(records->iv)) {
        memcpy(records->iv, iv.data, sizeof(records->iv));
        records->next.header_size = 0;
        records->done = false;
    }
    return !iv.data || iv.size == sizeof(records->iv);
}

#define BEGIN(name, encrypt)                                                                       \
    static int name(struct records *records, const uint8_t *key, size_t key_size,                  \
                    const uint8_t *iv, size_t iv_size, const OSSL_PARAM params[])                  \
    {                                                                                              \
        return (!params || !params->key) &&                                                        \
               begin(records, encrypt, (struct kw_tls_bytes){key, key_size},                       \
                     (struct kw_tls_bytes){iv, iv_size});                                          \
    }
BEGIN(begin_sealing, true)
BEGIN(begin_opening, false)

/* A forged record is libssl's to report, so this leaves the error queue alone. */
static bool process(struct records *records, uint8_t *output, const uint8_t *input, size_t size,
                    uint8_t *tag)
{
    records->next.input = (struct kw_tls_bytes){input, size};
    records->next.output = output;
    records->next.tag = tag;
    records->done = true;
    return monitor->enter(KW_TLS_RECORD, &records->next) >= 0;
}

/* RFC 5288 and RFC 7905. The header starts with the sequence number, which makes the nonce. */
static int process_tls12(struct records *records, uint8_t *record, size_t *size)
{
    size_t skip = explicit_nonce_size(records);
    uint8_t *header = records->next.header;
    uint8_t *counter = records->next.nonce + KW_TLS_NONCE_SIZE - SEQUENCE_SIZE;
    records->tls12 = false;
    if (*size < skip + KW_TLS_TAG_SIZE)
        return 0;
    size_t length = *size - skip - KW_TLS_TAG_SIZE;
    header[KW_TLS_MAX_HEADER - 2] = (uint8_t)(length >> 8);
    header[KW_TLS_MAX_HEADER - 1] = (uint8_t)length;
    if (records->encrypt)
        memcpy(record, header, skip);
    else
        *size = length;
    memcpy(records->next.nonce, records->iv, KW_TLS_NONCE_SIZE);
    for (size_t i = 0; i < SEQUENCE_SIZE; i++)
        counter[i] = skip ? record[i] : counter[i] ^ header[i];
    return process(records, record + skip, record + skip, length, record + skip + length);
}

static bool set_header(struct records *records, const void *header, size_t size)
{
    if (size > sizeof(records->next.header))
        return false;
    memcpy(records->next.header, header, size);
    records->next.header_size = (uint8_t)size;
    return true;
}

static int update(struct records *records, uint8_t *output, size_t *size, size_t room,
                  const uint8_t *input, size_t input_size)
{
    *size = input_size;
    if (!output)
        return !records->next.header_size && set_header(records, input, input_size);
    if (room < input_size)
        return 0;
    if (records->tls12)
        return output == input && process_tls12(records, output, size);
    memcpy(records->next.nonce, records->iv, KW_TLS_NONCE_SIZE);
    return !records->done && process(records, output, input, input_size, records->tag);
}

static int finish(const struct records *records, const uint8_t *output, size_t *size, size_t room)
{
    (void)output, (void)room;
    *size = 0;
    return records->done;
}

static bool set_one(struct records *records, const OSSL_PARAM *param)
{
    size_t size = param->data_size;
    if (strcmp(param->key, OSSL_CIPHER_PARAM_AEAD_TAG) == 0)
        return size == sizeof(records->tag) && param->data &&
               memcpy(records->tag, param->data, sizeof(records->tag));
    if (strcmp(param->key, OSSL_CIPHER_PARAM_AEAD_TLS1_AAD) == 0) {
        records->tls12 = size == KW_TLS_MAX_HEADER && set_header(records, param->data, size);
        return records->tls12;
    }
    if (strcmp(param->key, OSSL_CIPHER_PARAM_AEAD_TLS1_IV_FIXED) == 0)
        return size <= sizeof(records->iv) && memcpy(records->iv, param->data, size);
    if (strcmp(param->key, OSSL_CIPHER_PARAM_IVLEN) == 0)
        return OSSL_PARAM_get_size_t(param, &size) && size == KW_TLS_NONCE_SIZE;
    return true;
}

static int set_params(struct records *records, const OSSL_PARAM params[])
{
    for (const OSSL_PARAM *param = params; param && param->key; param++) {
        if (!set_one(records, param))
            return 0;
    }
    return 1;
}

static int get_params(const struct records *records, OSSL_PARAM params[])
{
    /* What libssl asks for each record, it asks alone. */
    if (params && params[0].key && !params[1].key) {
        if (strcmp(params->key, OSSL_CIPHER_PARAM_IVLEN) == 0)
            return OSSL_PARAM_set_size_t(params, KW_TLS_NONCE_SIZE);
        if (strcmp(params->key, OSSL_CIPHER_PARAM_AEAD_TAG) == 0)
            return records->done &&
                   OSSL_PARAM_set_octet_string(params, records->tag, sizeof(records->tag));
        if (strcmp(params->key, OSSL_CIPHER_PARAM_AEAD_TLS1_AAD_PAD) == 0)
            return OSSL_PARAM_set_size_t(params, KW_TLS_TAG_SIZE);
    }
    return describe_cipher(&shapes[records->cipher], params);
}

int describe_cipher(const struct cipher_shape *shape, OSSL_PARAM params[])
{
    const struct {
        const char *name;
        size_t value;
    } answers[] = {
        {OSSL_CIPHER_PARAM_KEYLEN, shape->key_size},
        {OSSL_CIPHER_PARAM_IVLEN, shape->iv_size},
        {OSSL_CIPHER_PARAM_BLOCK_SIZE, shape->block_size},
        {OSSL_CIPHER_PARAM_MODE, shape->mode},
        {OSSL_CIPHER_PARAM_AEAD, shape->block_size == 1},
        {OSSL_CIPHER_PARAM_CUSTOM_IV, shape->block_size == 1},
    };
    for (size_t i = 0; i < COUNT(answers); i++) {
        OSSL_PARAM *param = OSSL_PARAM_locate(params, answers[i].name);
        if (param && !OSSL_PARAM_set_size_t(param, answers[i].value))
            return 0;
    }
    return 1;
}

const OSSL_PARAM *list_cipher_params(void)
{
    static const OSSL_PARAM params[] = {
        OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_KEYLEN, NULL),
        OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_IVLEN, NULL),
        OSSL_PARAM_END,
    };
    return params;
}

#define RECORD_CIPHER(name, number)                                                                \
    static void *new_##name(void *provider)                                                        \
    {                                                                                              \
        (void)provider;                                                                            \
        struct records *records = calloc(1, sizeof(*records));                                     \
        if (records)                                                                               \
            *records = (struct records){.cipher = (number), .done = true};                         \
        return records;                                                                            \
    }                                                                                              \
    static int describe_##name(OSSL_PARAM params[])                                                \
    {                                                                                              \
        return describe_cipher(&shapes[number], params);                                           \
    }                                                                                              \
    static const OSSL_DISPATCH name##_functions[] = {                                              \
        DISPATCH(CIPHER_NEWCTX, new_##name),                                                       \
        DISPATCH(CIPHER_FREECTX, free_records),                                                    \
        DISPATCH(CIPHER_ENCRYPT_INIT, begin_sealing),                                              \
        DISPATCH(CIPHER_DECRYPT_INIT, begin_opening),                                              \
        DISPATCH(CIPHER_UPDATE, update),                                                           \
        DISPATCH(CIPHER_FINAL, finish),                                                            \
        DISPATCH(CIPHER_GET_PARAMS, describe_##name),                                              \
        DISPATCH(CIPHER_GET_CTX_PARAMS, get_params),                                               \
        DISPATCH(CIPHER_SET_CTX_PARAMS, set_params),                                               \
        DISPATCH(CIPHER_GETTABLE_CTX_PARAMS, list_cipher_params),                                  \
        DISPATCH_END,                                                                              \
    }

RECORD_CIPHER(aes_128, KW_TLS_AES_128_GCM);
RECORD_CIPHER(aes_256, KW_TLS_AES_256_GCM);
RECORD_CIPHER(chacha20, KW_TLS_CHACHA20_POLY1305);

const OSSL_ALGORITHM ciphers[] = {
    ALGORITHM("AES-128-GCM:id-aes128-GCM:2.16.840.1.101.3.4.1.6", aes_128_functions),
    ALGORITHM("AES-256-GCM:id-aes256-GCM:2.16.840.1.101.3.4.1.46", aes_256_functions),
    ALGORITHM("ChaCha20-Poly1305", chacha20_functions),
    ALGORITHM("AES-256-CBC:AES256:2.16.840.1.101.3.4.1.42", ticket_cipher),
    ALGORITHMS_END,
};
