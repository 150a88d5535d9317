/* SPDX-License-Identifier: Apache-2.0 */
/* The key schedules. A value's label decides whether it may leave the domain as it is. */
#include "sdk/openssl/domain/stand_ins.h"

#include <openssl/core_names.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>
#include <string.h>

#define MAX_OUTPUT 16384
#define MAX_SEED 1024
#define TLS13_PREFIX "tls13 "

static EVP_KDF *tls12;

bool start_schedules(void)
{
    tls12 = EVP_KDF_fetch(NULL, OSSL_KDF_NAME_TLS1_PRF, NULL);
    return tls12;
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

static bool derive(uint8_t *output, size_t size, const OSSL_PARAM params[])
{
    EVP_KDF_CTX *context = EVP_KDF_CTX_new(tls12);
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

static const EVP_MD *schedules_digest(int digest)
{
    return digest == NID_sha256 || digest == NID_sha384 ? digest_with_number(digest) : NULL;
}

/*
 * The output has room for the digest. libcrypto's own key schedule and EVP_MAC fetch the digest by
 * name at each step, which costs more than the step.
 */
static bool authenticate(const EVP_MD *digest, struct kw_tls_bytes key, struct kw_tls_bytes input,
                         uint8_t *output)
{
    HMAC_CTX *context = HMAC_CTX_new();
    bool done = context && HMAC_Init_ex(context, key.data, (int)key.size, digest, NULL) &&
                HMAC_Update(context, input.data, input.size) && HMAC_Final(context, output, NULL);
    HMAC_CTX_free(context);
    return done;
}

static struct kw_tls_bytes bytes_of(const struct secret *secret)
{
    return (struct kw_tls_bytes){secret->bytes, secret->size};
}

static uint8_t *append(uint8_t *end, const void *bytes, size_t size)
{
    return (uint8_t *)memcpy(end, bytes, size) + size;
}

/* HKDF-Expand-Label, of RFC 8446. The context is at most a digest. */
static bool expand_label(const EVP_MD *digest, const struct secret *secret,
                         struct kw_tls_bytes label, struct kw_tls_bytes context,
                         struct kw_tls_room output)
{
    /* The block before, and then the HkdfLabel and a counter. */
    uint8_t input[EVP_MAX_MD_SIZE + 3 + UINT8_MAX + 1 + EVP_MAX_MD_SIZE + 1];
    size_t block = (size_t)EVP_MD_get_size(digest);
    size_t label_size = strlen(TLS13_PREFIX) + label.size;
    if (label_size > UINT8_MAX || !output.size || output.size > UINT8_MAX * block)
        return false;
    uint8_t *end = append(input + block, (uint8_t[]){output.size >> 8, output.size, label_size}, 3);
    end = append(append(end, TLS13_PREFIX, strlen(TLS13_PREFIX)), label.data, label.size);
    *end++ = (uint8_t)context.size;
    end = append(end, context.data, context.size);
    *end = 1;
    for (size_t made = 0; made < output.size; made += block, ++*end) {
        const uint8_t *start = made ? input : input + block;
        struct kw_tls_bytes part = {start, (size_t)(end + 1 - start)};
        if (!authenticate(digest, bytes_of(secret), part, input))
            return false;
        memcpy((uint8_t *)output.data + made, input,
               output.size - made < block ? output.size - made : block);
    }
    return true;
}

static bool derive_salt(const EVP_MD *digest, const struct secret *previous, struct secret *salt)
{
    uint8_t of_nothing[EVP_MAX_MD_SIZE];
    return EVP_Digest("", 0, of_nothing, NULL, digest, NULL) &&
           expand_label(digest, previous, (struct kw_tls_bytes){"derived", strlen("derived")},
                        (struct kw_tls_bytes){of_nothing, salt->size},
                        (struct kw_tls_room){salt->bytes, salt->size});
}

long extract(const struct kw_tls_extract *request)
{
    const EVP_MD *digest = schedules_digest(request->digest);
    if (!digest)
        return KW_TLS_FAILED;
    size_t size = (size_t)EVP_MD_get_size(digest);
    struct secret previous;
    struct secret salt = {.size = size}; /* These two are zeros if they aren't given. */
    struct secret input = {.size = size};
    uint8_t output[EVP_MAX_MD_SIZE];
    /* The first step takes a session's PSK, and the second the result of the key exchange. */
    enum use input_use = request->previous.size ? SHARED_SECRET : TLS13_SECRET;
    if ((request->previous.size && (request->previous.size != size ||
                                    !take_secret(&previous, TLS13_SECRET, request->previous))) ||
        (request->input.size && !take_secret(&input, input_use, request->input)))
        return KW_TLS_BAD_REQUEST;
    if ((request->previous.size && !derive_salt(digest, &previous, &salt)) ||
        !authenticate(digest, bytes_of(&salt), bytes_of(&input), output))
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
    const EVP_MD *digest = schedules_digest(request->digest);
    uint8_t *output = digest ? kw_alloc(size) : NULL;
    long result =
        output && expand_label(digest, &secret, (struct kw_tls_bytes){label, request->label.size},
                               (struct kw_tls_bytes){context, request->context.size},
                               (struct kw_tls_room){output, size})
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
    if (!output || !derive(output, size, params))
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
    const EVP_MD *digest = schedules_digest(request->digest);
    if (!take_secret(&key, MAC_KEY, request->key) ||
        !lies_outside(request->input.data, request->input.size))
        return KW_TLS_BAD_REQUEST;
    if (!digest || !authenticate(digest, bytes_of(&key), request->input, output))
        return KW_TLS_FAILED;
    return give(request->output, output, (size_t)EVP_MD_get_size(digest));
}
