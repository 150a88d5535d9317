/* SPDX-License-Identifier: Apache-2.0 */
/* The key schedules. A value's label decides whether it may leave the domain as it is. */
#include "sdk/openssl/domain/stand_ins.h"

#include <openssl/core_names.h>
#include <openssl/kdf.h>
#include <string.h>

#define MAX_OUTPUT 16384
#define MAX_SEED 1024
#define TLS13_PREFIX "tls13 "

static EVP_KDF *tls13;
static EVP_KDF *tls12;
static EVP_MAC *hmac;

bool start_schedules(void)
{
    tls13 = EVP_KDF_fetch(NULL, OSSL_KDF_NAME_TLS1_3_KDF, NULL);
    tls12 = EVP_KDF_fetch(NULL, OSSL_KDF_NAME_TLS1_PRF, NULL);
    hmac = EVP_MAC_fetch(NULL, OSSL_MAC_NAME_HMAC, NULL);
    return tls13 && tls12 && hmac;
}

/* Any other digest is refused, as an empty name. */
static OSSL_PARAM digest_param(int digest)
{
    const char *name = digest == NID_sha256 ? "SHA2-256" : digest == NID_sha384 ? "SHA2-384" : "";
    return OSSL_PARAM_construct_utf8_string(OSSL_ALG_PARAM_DIGEST, (char *)name, 0);
}

static OSSL_PARAM bytes_param(const char *name, const void *bytes, size_t size)
{
    return OSSL_PARAM_construct_octet_string(name, (void *)bytes, size);
}

static bool derive(EVP_KDF *schedule, uint8_t *output, size_t size, const OSSL_PARAM params[])
{
    EVP_KDF_CTX *context = EVP_KDF_CTX_new(schedule);
    bool done = context && EVP_KDF_derive(context, output, size, params) > 0;
    EVP_KDF_CTX_free(context);
    return done;
}

static bool starts_with(const uint8_t *bytes, size_t size, const char *label)
{
    return size >= strlen(label) && memcmp(bytes, label, strlen(label)) == 0;
}

static bool is_label(const uint8_t *bytes, size_t size, const char *label)
{
    return size == strlen(label) && starts_with(bytes, size, label);
}

long extract(const struct kw_tls_extract *request)
{
    struct secret previous;
    struct secret input;
    uint8_t output[EVP_MAX_MD_SIZE];
    int mode = EVP_KDF_HKDF_MODE_EXTRACT_ONLY;
    OSSL_PARAM params[7] = {
        OSSL_PARAM_int(OSSL_KDF_PARAM_MODE, &mode),
        digest_param(request->digest),
        bytes_param(OSSL_KDF_PARAM_PREFIX, TLS13_PREFIX, strlen(TLS13_PREFIX)),
        bytes_param(OSSL_KDF_PARAM_LABEL, "derived", strlen("derived")),
    };
    OSSL_PARAM *next = params + 4;
    /* The first step takes a session's PSK, and the second the result of the key exchange. */
    enum use input_use = request->previous.size ? SHARED_SECRET : TLS13_SECRET;
    size_t size = request->digest == NID_sha256 ? 32 : 48;
    if (request->previous.size) {
        if (request->previous.size != size ||
            !take_secret(&previous, TLS13_SECRET, request->previous))
            return KW_TLS_BAD_REQUEST;
        *next++ = bytes_param(OSSL_KDF_PARAM_SALT, previous.bytes, previous.size);
    }
    if (request->input.size) {
        if (!take_secret(&input, input_use, request->input))
            return KW_TLS_BAD_REQUEST;
        *next = bytes_param(OSSL_KDF_PARAM_KEY, input.bytes, input.size);
    }
    if (!derive(tls13, output, size, params))
        return KW_TLS_FAILED;
    return give_stand_in(request->secret, TLS13_SECRET, output, size);
}

static long give_expansion(struct kw_tls_room room, const uint8_t *label, size_t label_size,
                           uint8_t *output)
{
    if (is_label(label, label_size, "iv") || is_label(label, label_size, "exporter"))
        return give(room, output, room.size);
    if (is_label(label, label_size, "key"))
        return give_stand_in(room, RECORD_KEY, output, room.size);
    if (is_label(label, label_size, "finished"))
        return give_stand_in(room, MAC_KEY, output, room.size);
    return give_stand_in(room, TLS13_SECRET, output, room.size);
}

long expand(const struct kw_tls_expand *request)
{
    struct secret secret;
    uint8_t label[UINT8_MAX];
    uint8_t context[EVP_MAX_MD_SIZE];
    size_t size = request->output.size;
    if (size > MAX_OUTPUT || !take_secret(&secret, TLS13_SECRET, request->secret) ||
        !take(label, sizeof(label), request->label) ||
        !take(context, sizeof(context), request->context))
        return KW_TLS_BAD_REQUEST;
    int mode = EVP_KDF_HKDF_MODE_EXPAND_ONLY;
    const OSSL_PARAM params[] = {
        OSSL_PARAM_int(OSSL_KDF_PARAM_MODE, &mode),
        digest_param(request->digest),
        bytes_param(OSSL_KDF_PARAM_KEY, secret.bytes, secret.size),
        bytes_param(OSSL_KDF_PARAM_PREFIX, TLS13_PREFIX, strlen(TLS13_PREFIX)),
        bytes_param(OSSL_KDF_PARAM_LABEL, label, request->label.size),
        bytes_param(OSSL_KDF_PARAM_DATA, context, request->context.size),
        OSSL_PARAM_END,
    };
    uint8_t *output = kw_alloc(size);
    long result = output && derive(tls13, output, size, params)
                      ? give_expansion(request->output, label, request->label.size, output)
                      : KW_TLS_FAILED;
    kw_free(output);
    return result;
}

/*
 * A key block is two keys and two IVs, and its size and digest tell the suite. A caller that asks
 * for a ChaCha20 block as if it were AES-128's sees 8 bytes of one 32-byte key among the IVs.
 */
static long give_key_block(struct kw_tls_room room, int digest, uint8_t *block)
{
    size_t key_size = 0;
    if (digest == NID_sha256 && room.size == 2UL * (16 + EVP_GCM_TLS_FIXED_IV_LEN))
        key_size = 16;
    else if (room.size ==
             2UL * (32 + (digest == NID_sha256 ? KW_TLS_NONCE_SIZE : EVP_GCM_TLS_FIXED_IV_LEN)))
        key_size = 32;
    if (!conceal(RECORD_KEY, block, key_size) || !conceal(RECORD_KEY, block + key_size, key_size))
        return KW_TLS_BAD_REQUEST;
    return give(room, block, room.size);
}

long prf(const struct kw_tls_prf *request)
{
    struct secret secret;
    uint8_t seed[MAX_SEED];
    size_t seed_size = request->seed.size;
    size_t size = request->output.size;
    if (size > MAX_OUTPUT || !take(seed, sizeof(seed), request->seed))
        return KW_TLS_BAD_REQUEST;
    bool master = starts_with(seed, seed_size, "master secret") ||
                  starts_with(seed, seed_size, "extended master secret");
    if (!take_secret(&secret, master ? SHARED_SECRET : TLS12_MASTER_SECRET, request->secret))
        return KW_TLS_BAD_REQUEST;
    const OSSL_PARAM params[] = {
        digest_param(request->digest),
        bytes_param(OSSL_KDF_PARAM_SECRET, secret.bytes, secret.size),
        bytes_param(OSSL_KDF_PARAM_SEED, seed, seed_size),
        OSSL_PARAM_END,
    };
    uint8_t *output = kw_alloc(size);
    long result;
    if (!output || !derive(tls12, output, size, params))
        result = KW_TLS_FAILED;
    else if (master)
        result = give_stand_in(request->output, TLS12_MASTER_SECRET, output, size);
    else if (starts_with(seed, seed_size, "key expansion"))
        result = give_key_block(request->output, request->digest, output);
    else
        result = give(request->output, output, size);
    kw_free(output);
    return result;
}

long mac(const struct kw_tls_mac *request)
{
    struct secret key;
    uint8_t output[EVP_MAX_MD_SIZE];
    size_t size = 0;
    if (!take_secret(&key, MAC_KEY, request->key) ||
        !lies_outside(request->input.data, request->input.size))
        return KW_TLS_BAD_REQUEST;
    const OSSL_PARAM params[] = {digest_param(request->digest), OSSL_PARAM_END};
    EVP_MAC_CTX *context = EVP_MAC_CTX_new(hmac);
    bool done = context && EVP_MAC_init(context, key.bytes, key.size, params) &&
                EVP_MAC_update(context, request->input.data, request->input.size) &&
                EVP_MAC_final(context, output, &size, sizeof(output));
    EVP_MAC_CTX_free(context);
    return done ? give(request->output, output, size) : KW_TLS_FAILED;
}
