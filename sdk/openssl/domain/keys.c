/* SPDX-License-Identifier: Apache-2.0 */
/* Parsing keys. The usual ones avoid libcrypto's decoders, for the reason in sign.c. */
#include "sdk/openssl/domain/domain.h"

#include <openssl/x509.h>

int type_of(const EVP_PKEY *key)
{
    static const char *const names[] = {KW_TLS_FILE_KEY_TYPES(KW_TLS_TYPE_NAME)};
    if (EVP_PKEY_get_id(key) == EVP_PKEY_RSA || EVP_PKEY_get_id(key) == EVP_PKEY_EC)
        return EVP_PKEY_get_id(key) == EVP_PKEY_RSA ? KW_TLS_RSA : KW_TLS_EC;
    for (int type = KW_TLS_RSA_PSS; type < (int)COUNT(names); type++) {
        if (EVP_PKEY_is_a(key, names[type]))
            return type;
    }
    return -1;
}

static EVP_PKEY *parse_rsa(const uint8_t *der, long size)
{
    EVP_PKEY *key = EVP_PKEY_new();
    RSA *rsa = d2i_RSAPrivateKey(NULL, &der, size);
    if (key && rsa && EVP_PKEY_assign_RSA(key, rsa))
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

static EVP_PKEY *parse_pkcs8(const PKCS8_PRIV_KEY_INFO *info)
{
    const ASN1_OBJECT *type = NULL;
    const X509_ALGOR *algorithm = NULL;
    const uint8_t *der = NULL;
    const void *curve = NULL;
    int curve_form = 0;
    int size = 0;
    PKCS8_pkey_get0(&type, &der, &size, &algorithm, info);
    X509_ALGOR_get0(NULL, &curve_form, &curve, algorithm);
    if (OBJ_obj2nid(type) == NID_rsaEncryption)
        return parse_rsa(der, size);
    if (OBJ_obj2nid(type) == NID_X9_62_id_ecPublicKey && curve_form == V_ASN1_OBJECT)
        return parse_ec(der, size, OBJ_obj2nid(curve));
    return OBJ_obj2nid(type) == NID_ED25519 ? parse_ed25519(der, size) : EVP_PKCS82PKEY(info);
}

static EVP_PKEY *parse_traditional(const uint8_t *der, long size)
{
    EVP_PKEY *key = parse_rsa(der, size);
    key = key ? key : parse_ec(der, size, NID_undef);
    return key ? key : d2i_PrivateKey(EVP_PKEY_DSA, NULL, &der, size);
}

/* As in OpenSSL, the contents decide the form, and the label doesn't. */
long parse_key(const uint8_t *der, long size, EVP_PKEY **key)
{
    const uint8_t *next = der;
    PKCS8_PRIV_KEY_INFO *info = d2i_PKCS8_PRIV_KEY_INFO(NULL, &next, size);
    EVP_PKEY *parsed = info ? parse_pkcs8(info) : parse_traditional(der, size);
    PKCS8_PRIV_KEY_INFO_free(info);
    if (!parsed)
        return KW_TLS_DAMAGED;
    int type = type_of(parsed);
    if (type < 0 || (type <= KW_TLS_EC && EVP_PKEY_get_size(parsed) > MAX_RSA)) {
        EVP_PKEY_free(parsed);
        return KW_TLS_UNKNOWN_TYPE;
    }
    *key = parsed;
    return 0;
}

long give_public_half(const EVP_PKEY *key, struct kw_tls_room room)
{
    struct kw_tls_public_key half = {.type = (uint32_t)type_of(key)};
    size_t size = sizeof(half.bytes);
    uint8_t *end = half.bytes;
    if (half.type >= KW_TLS_ED25519) {
        if (!EVP_PKEY_get_raw_public_key(key, half.bytes, &size))
            return KW_TLS_DAMAGED;
    } else {
        if ((size_t)i2d_PUBKEY(key, NULL) > size || i2d_PUBKEY(key, &end) <= 0)
            return KW_TLS_DAMAGED;
        size = (size_t)(end - half.bytes);
    }
    half.size = (uint32_t)size;
    return give(room, &half, sizeof(half));
}
