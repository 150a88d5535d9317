/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Parsing and using the keys from files. RSA and ECDSA go through libcrypto's older interfaces,
 * which touch few pages: a gate call on the mprotect back end pays for each one that is resident.
 */
#include "sdk/openssl/domain/domain.h"

#include <openssl/core_names.h>
#include <openssl/pem.h>
#include <openssl/prov_ssl.h>
#include <string.h>

#define MAX_RSA (OPENSSL_RSA_MAX_MODULUS_BITS / 8)
#define MAX_SIGNATURE 4627 /* ML-DSA-87. */

int type_of(const EVP_PKEY *key)
{
    static const char *const names[] = {KW_TLS_FILE_KEY_NAMES};
    if (EVP_PKEY_get_id(key) == EVP_PKEY_RSA || EVP_PKEY_get_id(key) == EVP_PKEY_EC)
        return EVP_PKEY_get_id(key) == EVP_PKEY_RSA ? KW_TLS_RSA : KW_TLS_EC;
    for (int type = KW_TLS_ED25519; type < (int)COUNT(names); type++) {
        if (EVP_PKEY_is_a(key, names[type]))
            return type;
    }
    return -1;
}

static EVP_PKEY *parse_rsa(const uint8_t *der, long size)
{
    EVP_PKEY *key = EVP_PKEY_new();
    RSA *rsa = d2i_RSAPrivateKey(NULL, &der, size);
    if (key && rsa && RSA_size(rsa) <= MAX_RSA && EVP_PKEY_assign_RSA(key, rsa))
        return key;
    RSA_free(rsa);
    EVP_PKEY_free(key);
    return NULL;
}

/* PKCS#8 names the curve outside the key. */
static EVP_PKEY *parse_ec(const uint8_t *der, long size, int curve)
{
    EVP_PKEY *key = EVP_PKEY_new();
    EC_KEY *ec = curve == NID_undef ? EC_KEY_new() : EC_KEY_new_by_curve_name(curve);
    if (key && ec && d2i_ECPrivateKey(&ec, &der, size) && EVP_PKEY_assign_EC_KEY(key, ec))
        return key;
    EC_KEY_free(ec);
    EVP_PKEY_free(key);
    return NULL;
}

static EVP_PKEY *parse_ed25519(const uint8_t *der, long size)
{
    ASN1_OCTET_STRING *seed = d2i_ASN1_OCTET_STRING(NULL, &der, size);
    EVP_PKEY *key = seed ? EVP_PKEY_new_raw_private_key_ex(NULL, "ED25519", NULL, seed->data,
                                                           (size_t)seed->length)
                         : NULL;
    ASN1_OCTET_STRING_free(seed);
    return key;
}

static long parse_pkcs8(const uint8_t *der, long size, EVP_PKEY **key)
{
    PKCS8_PRIV_KEY_INFO *info = d2i_PKCS8_PRIV_KEY_INFO(NULL, &der, size);
    const ASN1_OBJECT *type = NULL;
    const X509_ALGOR *algorithm = NULL;
    const void *curve = NULL;
    int curve_form = 0;
    int inner_size = 0;
    long result = 0;
    if (!info)
        return KW_TLS_DAMAGED;
    PKCS8_pkey_get0(&type, &der, &inner_size, &algorithm, info);
    X509_ALGOR_get0(NULL, &curve_form, &curve, algorithm);
    if (OBJ_obj2nid(type) == NID_rsaEncryption)
        *key = parse_rsa(der, inner_size);
    else if (OBJ_obj2nid(type) == NID_X9_62_id_ecPublicKey && curve_form == V_ASN1_OBJECT)
        *key = parse_ec(der, inner_size, OBJ_obj2nid(curve));
    else if (OBJ_obj2nid(type) == NID_ED25519)
        *key = parse_ed25519(der, inner_size);
    else if (strncmp(OBJ_nid2ln(OBJ_obj2nid(type)), "ML-DSA-", strlen("ML-DSA-")) == 0)
        *key = EVP_PKCS82PKEY(info);
    else
        result = KW_TLS_UNKNOWN_TYPE;
    PKCS8_PRIV_KEY_INFO_free(info);
    return result;
}

long parse_key(const char *label, const uint8_t *der, long size, EVP_PKEY **key)
{
    long result = 0;
    if (strcmp(label, PEM_STRING_RSA) == 0)
        *key = parse_rsa(der, size);
    else if (strcmp(label, PEM_STRING_ECPRIVATEKEY) == 0)
        *key = parse_ec(der, size, NID_undef);
    else if (strcmp(label, PEM_STRING_PKCS8INF) == 0)
        result = parse_pkcs8(der, size, key);
    else
        result = KW_TLS_UNKNOWN_TYPE;
    return result == 0 && !*key ? KW_TLS_DAMAGED : result;
}

/* Each of these returns the signature's size, or 0. */

static size_t sign_rsa(RSA *rsa, const struct kw_tls_sign *request, uint8_t *signature)
{
    uint8_t value[EVP_MAX_MD_SIZE];
    uint8_t padded[MAX_RSA];
    unsigned size = 0;
    const EVP_MD *digest = digest_with_number(request->digest);
    if (!digest || request->input.size != (size_t)EVP_MD_get_size(digest) ||
        !take(value, sizeof(value), request->input))
        return 0;
    if (!request->pss)
        return RSA_sign(request->digest, value, request->input.size, signature, &size, rsa) ? size
                                                                                            : 0;
    if (!RSA_padding_add_PKCS1_PSS(rsa, padded, value, digest, request->salt_size))
        return 0;
    int result = RSA_private_encrypt(RSA_size(rsa), padded, signature, rsa, RSA_NO_PADDING);
    return result > 0 ? (size_t)result : 0;
}

static size_t sign_ec(EC_KEY *ec, const struct kw_tls_sign *request, uint8_t *signature)
{
    uint8_t value[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    bool done = take(value, sizeof(value), request->input) &&
                ECDSA_sign(0, value, (int)request->input.size, signature, &size, ec);
    return done ? size : 0;
}

/* Ed25519 reads its message twice, and a change in between would give the key away. */
static size_t sign_whole(EVP_PKEY *key, const struct kw_tls_sign *request, uint8_t *signature)
{
    size_t size = MAX_SIGNATURE;
    size_t length = request->input.size;
    uint8_t *message = length <= KW_TLS_MAX_MESSAGE ? kw_alloc(length + 1) : NULL;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool done = message && context && take(message, length, request->input) &&
                EVP_DigestSignInit_ex(context, NULL, NULL, NULL, NULL, key, NULL) > 0 &&
                EVP_DigestSign(context, signature, &size, message, length) > 0;
    EVP_MD_CTX_free(context);
    kw_free(message);
    return done ? size : 0;
}

long sign(const struct kw_tls_sign *request)
{
    uint8_t signature[MAX_SIGNATURE];
    size_t size;
    EVP_PKEY *key = kw_handle_get(request->key, FILE_KEY);
    if (!key)
        return KW_TLS_BAD_REQUEST;
    if (EVP_PKEY_get_id(key) == EVP_PKEY_RSA)
        size = sign_rsa((RSA *)EVP_PKEY_get0_RSA(key), request, signature);
    else if (EVP_PKEY_get_id(key) == EVP_PKEY_EC)
        size = sign_ec((EC_KEY *)EVP_PKEY_get0_EC_KEY(key), request, signature);
    else
        size = sign_whole(key, request, signature);
    kw_handle_put(request->key);
    return size ? give(request->signature, signature, size) : KW_TLS_FAILED;
}

long decrypt(const struct kw_tls_decrypt *request)
{
    uint8_t input[MAX_RSA];
    uint8_t premaster[SSL_MAX_MASTER_KEY_LENGTH];
    size_t size = sizeof(premaster);
    int padding = RSA_PKCS1_WITH_TLS_PADDING;
    unsigned client = request->client_version;
    unsigned negotiated = request->negotiated_version;
    const OSSL_PARAM params[] = {
        OSSL_PARAM_int(OSSL_ASYM_CIPHER_PARAM_PAD_MODE, &padding),
        OSSL_PARAM_uint(OSSL_ASYM_CIPHER_PARAM_TLS_CLIENT_VERSION, &client),
        OSSL_PARAM_uint(OSSL_ASYM_CIPHER_PARAM_TLS_NEGOTIATED_VERSION, &negotiated),
        OSSL_PARAM_END,
    };
    /* The premaster secret leaves the domain, which session-keys forbids. */
    if (rule.session_keys || !take(input, sizeof(input), request->input))
        return KW_TLS_BAD_REQUEST;
    EVP_PKEY *key = kw_handle_get(request->key, FILE_KEY);
    if (!key)
        return KW_TLS_BAD_REQUEST;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(NULL, key, NULL);
    bool done = context && EVP_PKEY_decrypt_init_ex(context, params) > 0 &&
                EVP_PKEY_decrypt(context, premaster, &size, input, request->input.size) > 0;
    EVP_PKEY_CTX_free(context);
    kw_handle_put(request->key);
    return done ? give(request->premaster, premaster, size) : KW_TLS_FAILED;
}
