/* SPDX-License-Identifier: Apache-2.0 */
/* Reading key files. Only a path that the policy lists is ever opened. */
#include "sdk/openssl/domain/domain.h"
#include "sdk/openssl/pattern.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/pem.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct key_file {
    char path[KW_TLS_MAX_PATH];
    char *text;
    BIO *reader;
    /* The current block. */
    char *label;
    char *headers;
    uint8_t *der;
    long der_size;
};

static long read_all(int descriptor, char **text)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : KW_TLS_NOT_PEM;
    if (status.st_size > (off_t)KW_TLS_MAX_FILE)
        return -EFBIG;
    *text = kw_alloc((size_t)status.st_size + 1);
    if (!*text)
        return -ENOMEM;
    /*
     * One call, since outside code can swap the descriptor or move its offset. Between two, it
     * could splice a few bytes of the key onto text of its own, and guess them from the public
     * half.
     */
    ssize_t size = pread(descriptor, *text, (size_t)status.st_size, 0);
    return size < 0 ? -errno : size;
}

static long open_file(struct key_file *file, struct kw_tls_bytes path)
{
    if (!take(file->path, sizeof(file->path) - 1, path))
        return KW_TLS_BAD_REQUEST;
    if (!kw_tls_lists(&rule, file->path))
        return KW_TLS_NOT_LISTED;
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return -errno;
    long size = read_all(descriptor, &file->text);
    close(descriptor);
    if (size < 0)
        return size;
    file->reader = BIO_new_mem_buf(file->text, (int)size);
    return file->reader ? 0 : -ENOMEM;
}

static void drop_block(struct key_file *file)
{
    OPENSSL_free(file->label);
    OPENSSL_free(file->headers);
    OPENSSL_free(file->der);
    file->label = file->headers = NULL;
    file->der = NULL;
}

/* 1 for a block, 0 at the end, or an error. */
static long next_block(struct key_file *file)
{
    char *rest = NULL;
    drop_block(file);
    if (BIO_get_mem_data(file->reader, &rest) <= 0 || !strstr(rest, "-----BEGIN "))
        return 0;
    return PEM_read_bio(file->reader, &file->label, &file->headers, &file->der, &file->der_size)
               ? 1
               : KW_TLS_DAMAGED;
}

static void close_file(struct key_file *file)
{
    drop_block(file);
    BIO_free(file->reader);
    kw_free(file->text);
}

static bool is_private(const struct key_file *file)
{
    return strstr(file->label, "PRIVATE KEY");
}

/* Anything else stays behind, and so does the text between blocks: it may spell out the key. */
static bool is_public(const struct key_file *file)
{
    static const char *const labels[] = {
        PEM_STRING_X509,   PEM_STRING_X509_TRUSTED, PEM_STRING_X509_OLD,  PEM_STRING_X509_CRL,
        PEM_STRING_PUBLIC, PEM_STRING_DHPARAMS,     PEM_STRING_DHXPARAMS, PEM_STRING_ECPARAMETERS,
    };
    for (size_t i = 0; i < COUNT(labels); i++) {
        if (strcmp(file->label, labels[i]) == 0)
            return true;
    }
    return false;
}

/* A key that can't be loaded passes for RSA, so that the provider gets to say what is wrong. */
static ASN1_OBJECT *algorithm_of(const struct key_file *file)
{
    static const char *const oids[] = {KW_TLS_FILE_KEY_OIDS};
    EVP_PKEY *key = NULL;
    int type = parse_key(file->label, file->der, file->der_size, &key) == 0 ? type_of(key) : -1;
    EVP_PKEY_free(key);
    return OBJ_txt2obj(oids[type < 0 ? KW_TLS_RSA : type], 1);
}

static bool write_stub(BIO *output, const struct key_file *file, uint8_t number)
{
    uint8_t text[KW_TLS_STUB_HEADER + KW_TLS_MAX_PATH] = KW_TLS_STUB_MARK;
    size_t size = KW_TLS_STUB_HEADER + strlen(file->path);
    text[KW_TLS_STUB_HEADER - 1] = number;
    memcpy(text + KW_TLS_STUB_HEADER, file->path, size - KW_TLS_STUB_HEADER);

    PKCS8_PRIV_KEY_INFO *stub = PKCS8_PRIV_KEY_INFO_new();
    ASN1_OBJECT *algorithm = algorithm_of(file);
    uint8_t *content = OPENSSL_memdup(text, size);
    bool filled = stub && algorithm && content &&
                  PKCS8_pkey_set0(stub, algorithm, 0, V_ASN1_UNDEF, NULL, content, (int)size);
    if (!filled) {
        ASN1_OBJECT_free(algorithm);
        OPENSSL_free(content);
    }
    bool written = filled && PEM_write_bio_PKCS8_PRIV_KEY_INFO(output, stub);
    PKCS8_PRIV_KEY_INFO_free(stub);
    return written;
}

static long write_public_text(struct key_file *file, BIO *output)
{
    long result;
    for (unsigned keys = 0; (result = next_block(file)) > 0;) {
        if (keys > UINT8_MAX)
            return -EFBIG;
        if (is_private(file) && !write_stub(output, file, (uint8_t)keys++))
            return -ENOMEM;
        if (is_public(file) &&
            PEM_write_bio(output, file->label, "", file->der, file->der_size) <= 0)
            return -ENOMEM;
    }
    return result;
}

long read_file(const struct kw_tls_read_file *request)
{
    struct key_file file = {0};
    BIO *output = BIO_new(BIO_s_mem());
    long result = output ? open_file(&file, request->path) : -ENOMEM;
    if (result == 0)
        result = write_public_text(&file, output);
    if (result == 0) {
        char *text = NULL;
        long size = BIO_get_mem_data(output, &text);
        result = size > 0 ? give(request->text, text, (size_t)size) : KW_TLS_NOT_PEM;
    }
    BIO_free(output);
    close_file(&file);
    return result;
}

static long find_key(struct key_file *file, uint32_t number, EVP_PKEY **key)
{
    long result;
    for (uint32_t keys = 0; (result = next_block(file)) > 0;) {
        if (!is_private(file) || keys++ != number)
            continue;
        if (strstr(file->headers, "ENCRYPTED") || strcmp(file->label, PEM_STRING_PKCS8) == 0)
            return KW_TLS_ENCRYPTED;
        return parse_key(file->label, file->der, file->der_size, key);
    }
    return result ? result : -ENOKEY;
}

static long give_public_half(const EVP_PKEY *key, struct kw_tls_room room)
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

long load_key(const struct kw_tls_load_key *request)
{
    struct key_file file = {0};
    EVP_PKEY *key = NULL;
    long result = open_file(&file, request->path);
    if (result == 0)
        result = find_key(&file, request->number, &key);
    close_file(&file);
    if (result == 0)
        result = give_public_half(key, request->public_key);
    if (result > 0)
        return hand_out_key(key, FILE_KEY);
    EVP_PKEY_free(key);
    return result;
}
