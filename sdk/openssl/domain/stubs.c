/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A stub carries its key, wrapped by AES as in RFC 5649. So the key that loads is the one that was
 * read, even in a chroot, without root, or after a renewal. A process that starts as root derives
 * the wrapping key from the daemon's secret, and so takes the stubs of its policy's other programs.
 * Any other makes its own, and reads the file again for a stub that it can't unwrap.
 */
#include "sdk/openssl/domain/domain.h"

#include <errno.h>
#include <openssl/aes.h>
#include <openssl/modes.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <string.h>

#define WRAPPING_OVERHEAD 16

static AES_KEY wrapping_key;
static AES_KEY unwrapping_key;

static long read_secret(const struct kw_grant *grant, uint8_t secret[KW_TLS_SECRET_SIZE])
{
    char path[KW_TLS_MAX_PATH];
    const char *socket = (const char *)grant + grant->report_socket.offset;
    const char *slash = grant->report_socket.count ? strrchr(socket, '/') : NULL;
    size_t length = slash ? (size_t)(slash + 1 - socket) : sizeof(path);
    if (length + sizeof(KW_TLS_SECRET_FILE) > sizeof(path))
        return -ENOENT;
    memcpy(path, socket, length);
    memcpy(path + length, KW_TLS_SECRET_FILE, sizeof(KW_TLS_SECRET_FILE));
    char *text = NULL;
    long size = read_whole(path, &text);
    if (size == KW_TLS_SECRET_SIZE) {
        memcpy(secret, text, KW_TLS_SECRET_SIZE);
        OPENSSL_cleanse(text, KW_TLS_SECRET_SIZE);
    }
    kw_free(text);
    return size;
}

long start_stubs(const struct kw_grant *grant)
{
    uint8_t key[SHA256_DIGEST_LENGTH];
    uint8_t secret[KW_TLS_SECRET_SIZE];
    SHA256_CTX hash;
    long size = read_secret(grant, secret);
    if (size == -KW_ANSWER_NOT_ALONE)
        return size;
    bool done = (size == KW_TLS_SECRET_SIZE || RAND_bytes(secret, sizeof(secret)) > 0) &&
                SHA256_Init(&hash) && SHA256_Update(&hash, secret, sizeof(secret)) &&
                SHA256_Update(&hash, grant->policy, sizeof(grant->policy)) &&
                SHA256_Final(key, &hash) && AES_set_encrypt_key(key, 256, &wrapping_key) == 0 &&
                AES_set_decrypt_key(key, 256, &unwrapping_key) == 0;
    OPENSSL_cleanse(secret, sizeof(secret));
    OPENSSL_cleanse(&hash, sizeof(hash));
    return done ? 0 : KW_TLS_FAILED;
}

static void encrypt_one(const uint8_t *input, uint8_t *output, const void *key)
{
    AES_encrypt(input, output, key);
}

static void decrypt_one(const uint8_t *input, uint8_t *output, const void *key)
{
    AES_decrypt(input, output, key);
}

/* A key that can't be loaded passes for RSA, so that the provider gets to say what is wrong. */
bool write_stub(BIO *output, bool as_pem, const char *path, uint8_t number, const uint8_t *der,
                long size)
{
    static const char *const oids[] = {KW_TLS_FILE_KEY_TYPES(KW_TLS_TYPE_OID)};
    EVP_PKEY *key = NULL;
    int type = der && parse_key(der, size, &key) == 0 ? type_of(key) : -1;
    EVP_PKEY_free(key);

    PKCS8_PRIV_KEY_INFO *stub = PKCS8_PRIV_KEY_INFO_new();
    ASN1_OBJECT *algorithm = OBJ_txt2obj(oids[type < 0 ? KW_TLS_RSA : type], 1);
    size_t length = KW_TLS_STUB_HEADER + strlen(path) + 1;
    bool wraps = type >= 0 && size <= KW_TLS_MAX_WRAPPED - WRAPPING_OVERHEAD;
    uint8_t *text = OPENSSL_malloc(length + (wraps ? (size_t)size + WRAPPING_OVERHEAD : 0));
    if (text) {
        memcpy(text, KW_TLS_STUB_MARK, sizeof(KW_TLS_STUB_MARK));
        text[KW_TLS_STUB_HEADER - 1] = number;
        memcpy(text + KW_TLS_STUB_HEADER, path, length - KW_TLS_STUB_HEADER);
    }
    if (text && wraps)
        length +=
            CRYPTO_128_wrap_pad(&wrapping_key, NULL, text + length, der, (size_t)size, encrypt_one);
    bool filled = stub && algorithm && text &&
                  PKCS8_pkey_set0(stub, algorithm, 0, V_ASN1_UNDEF, NULL, text, (int)length);
    if (!filled) {
        ASN1_OBJECT_free(algorithm);
        OPENSSL_free(text);
    }
    bool written = filled && (as_pem ? PEM_write_bio_PKCS8_PRIV_KEY_INFO(output, stub)
                                     : i2d_PKCS8_PRIV_KEY_INFO_bio(output, stub));
    PKCS8_PRIV_KEY_INFO_free(stub);
    return written;
}

const char *path_in_stub(const uint8_t *der, long size)
{
    const uint8_t *text = der;
    int length = 0;
    PKCS8_PRIV_KEY_INFO *stub = d2i_PKCS8_PRIV_KEY_INFO(NULL, &text, size);
    const uint8_t *end = text;
    bool is_stub = stub && PKCS8_pkey_get0(NULL, &text, &length, NULL, stub) &&
                   length > (int)KW_TLS_STUB_HEADER && memcmp(end - length, text, length) == 0 &&
                   memcmp(text, KW_TLS_STUB_MARK, sizeof(KW_TLS_STUB_MARK)) == 0 &&
                   memchr(text + KW_TLS_STUB_HEADER, '\0', length - KW_TLS_STUB_HEADER);
    PKCS8_PRIV_KEY_INFO_free(stub);
    return is_stub ? (const char *)end - length + KW_TLS_STUB_HEADER : NULL;
}

EVP_PKEY *unwrap_key(struct kw_tls_bytes wrapped)
{
    EVP_PKEY *key = NULL;
    uint8_t *text = wrapped.size <= KW_TLS_MAX_WRAPPED ? kw_alloc(2 * wrapped.size + 1) : NULL;
    if (text && take(text, wrapped.size, wrapped)) {
        uint8_t *der = text + wrapped.size;
        size_t size =
            CRYPTO_128_unwrap_pad(&unwrapping_key, NULL, der, text, wrapped.size, decrypt_one);
        if (size)
            parse_key(der, (long)size, &key);
    }
    kw_free(text);
    return key;
}
