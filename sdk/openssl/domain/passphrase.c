/* SPDX-License-Identifier: Apache-2.0 */
/* Encrypted keys. As for nginx, each line of the passphrase's file is tried in turn. */
#include "sdk/openssl/domain/domain.h"

#include <errno.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The caller knows where a credential lies, but can't choose its name. */
static long read_passphrases(struct kw_tls_bytes credential, char **text)
{
    char path[KW_TLS_MAX_PATH] = "";
    if (rule.passphrase[0] == '/')
        return read_whole(rule.passphrase, text);
    const char *slash = take(path, sizeof(path) - 1, credential) ? strrchr(path, '/') : NULL;
    return slash && strcmp(slash + 1, rule.passphrase) == 0 ? read_whole(path, text) : -ENOENT;
}

static int give_passphrase(char *room, int size, int writing, void *data)
{
    const struct kw_tls_bytes *passphrase = data;
    (void)writing;
    if (passphrase->size > (size_t)size)
        return -1;
    memcpy(room, passphrase->data, passphrase->size);
    return (int)passphrase->size;
}

/* Each of these two gives a new block of DER, or NULL. */

static uint8_t *open_pkcs8(const X509_SIG *sealed, struct kw_tls_bytes passphrase, long *size)
{
    uint8_t *der = NULL;
    PKCS8_PRIV_KEY_INFO *info = PKCS8_decrypt(sealed, passphrase.data, (int)passphrase.size);
    *size = info ? i2d_PKCS8_PRIV_KEY_INFO(info, &der) : 0;
    PKCS8_PRIV_KEY_INFO_free(info);
    return der;
}

static uint8_t *open_traditional(const struct block *block, struct kw_tls_bytes passphrase,
                                 long *size)
{
    EVP_CIPHER_INFO cipher;
    uint8_t *der = OPENSSL_memdup(block->der, (size_t)block->size);
    char *headers = OPENSSL_strdup(block->headers);
    *size = block->size;
    bool opened = der && headers && PEM_get_EVP_CIPHER_INFO(headers, &cipher) &&
                  PEM_do_header(&cipher, der, size, give_passphrase, &passphrase);
    OPENSSL_free(headers);
    if (!opened)
        OPENSSL_free(der);
    return opened ? der : NULL;
}

/* One wrong passphrase in 256 gives good padding, so the key must parse too. */
static bool try_passphrase(struct block *block, const X509_SIG *sealed,
                           struct kw_tls_bytes passphrase)
{
    long size = 0;
    EVP_PKEY *key = NULL;
    uint8_t *der =
        sealed ? open_pkcs8(sealed, passphrase, &size) : open_traditional(block, passphrase, &size);
    bool right = der && parse_key(der, size, &key) != KW_TLS_DAMAGED;
    EVP_PKEY_free(key);
    OPENSSL_free(right ? block->der : der);
    if (right) {
        block->der = der;
        block->size = size;
    }
    return right;
}

static long try_each_line(struct block *block, const X509_SIG *sealed, const char *line,
                          const char *end)
{
    if (end - line >= 3 && memcmp(line, BYTE_ORDER_MARK, 3) == 0)
        line += 3;
    while (line < end) {
        const char *stop = memchr(line, '\n', (size_t)(end - line));
        stop = stop ? stop : end;
        size_t size = (size_t)(stop - line);
        /* "openssl -passout file:" takes a carriage return as part of the passphrase. */
        if ((size && stop[-1] == '\r' &&
             try_passphrase(block, sealed, (struct kw_tls_bytes){line, size - 1})) ||
            try_passphrase(block, sealed, (struct kw_tls_bytes){line, size}))
            return 0;
        line = stop + 1;
    }
    return KW_TLS_WRONG_PASSPHRASE;
}

long decrypt_block(struct block *block, struct kw_tls_bytes credential)
{
    const uint8_t *next = block->der;
    bool traditional = block->headers && strstr(block->headers, "ENCRYPTED");
    X509_SIG *sealed = traditional ? NULL : d2i_X509_SIG(NULL, &next, block->size);
    if (!traditional && !sealed)
        return 0;
    char *text = NULL;
    long result = KW_TLS_ENCRYPTED;
    if (rule.passphrase) {
        long size = read_passphrases(credential, &text);
        if (size >= 0)
            result = try_each_line(block, sealed, text, text + size);
        else
            result = size == -KW_ANSWER_NOT_ALONE ? size : KW_TLS_NO_PASSPHRASE;
    }
    kw_free(text);
    X509_SIG_free(sealed);
    return result;
}
