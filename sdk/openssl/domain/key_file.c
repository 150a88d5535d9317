/* SPDX-License-Identifier: Apache-2.0 */
/* Reading key files. Only a path that the policy lists is opened, or in a chroot the end of one. */
#include "sdk/monitor/base/pattern.h"
#include "sdk/monitor/base/sys.h"
#include "sdk/openssl/domain/domain.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Takes the place of a block that can't be read, so that the program's parser stops there too. */
#define DAMAGED_BLOCK "-----BEGIN DAMAGED-----\n!\n-----END DAMAGED-----\n"
#define KEPT_OPEN "keywall: a seccomp filter keeps a key's file from being closed\n"

struct key_file {
    char path[KW_TLS_MAX_PATH];
    char *text;
    long size;
    BIO *reader;
    struct block block; /* The current one. */
};

/* Nothing here leaves the domain, so no other code runs in this thread while the file is open. */
static long read_closed_off(const char *path, char *text, size_t room)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return -errno;
    /*
     * One call, since without the hooks outside code can swap the descriptor or move its offset.
     * Between two, it could splice a few bytes of the key onto text of its own, and guess them from
     * the public half.
     */
    long size = pread(descriptor, text, room, 0);
    size = size < 0 ? -errno : size;
    /* A handler could catch abort(), but not a fault whose signal is blocked. */
    if (close(descriptor) != 0 && errno == EPERM) {
        (void)!write(STDERR_FILENO, KEPT_OPEN, strlen(KEPT_OPEN));
        __builtin_trap();
    }
    return size;
}

long read_whole(const char *path, char **text)
{
    for (int tries = 0; tries < 3; tries++) {
        struct stat status;
        if (stat(path, &status) != 0)
            return -errno;
        if (!S_ISREG(status.st_mode))
            return S_ISDIR(status.st_mode) ? -EISDIR : KW_TLS_NO_KEY;
        if (status.st_size > (off_t)KW_TLS_MAX_FILE)
            return -EFBIG;
        size_t room = (size_t)status.st_size + 1;
        *text = kw_alloc(room);
        if (!*text)
            return -ENOMEM;
        uint64_t mask = ~0UL;
        kw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &mask, sizeof(mask));
        long size = read_closed_off(path, *text, room);
        kw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof(mask));
        if (size != (long)room)
            return size;
        /* It has grown since the stat. */
        kw_free(*text);
        *text = NULL;
    }
    return -EAGAIN;
}

static long take_path(struct key_file *file, const struct kw_tls_file *asked)
{
    if (!take(file->path, sizeof(file->path) - 1, asked->path) ||
        asked->above_root >= strlen(file->path))
        return KW_TLS_BAD_REQUEST;
    bool listed = kw_tls_lists(&rule, file->path) && file->path[asked->above_root] == '/';
    return listed ? 0 : KW_TLS_NOT_LISTED;
}

static long open_file(struct key_file *file, const struct kw_tls_file *asked)
{
    file->size = read_whole(file->path + asked->above_root, &file->text);
    if (file->size < 0)
        return file->size;
    file->reader = BIO_new_mem_buf(file->text, (int)file->size);
    return file->reader ? 0 : -ENOMEM;
}

static void drop_block(struct block *block)
{
    OPENSSL_free(block->label);
    OPENSSL_free(block->headers);
    OPENSSL_free(block->der);
    *block = (struct block){0};
}

static void close_file(struct key_file *file)
{
    drop_block(&file->block);
    BIO_free(file->reader);
    kw_free(file->text);
}

/* False at the end. A block that can't be read has no label. */
static bool next_block(struct key_file *file)
{
    struct block *block = &file->block;
    size_t left = BIO_ctrl_pending(file->reader);
    drop_block(block);
    ERR_clear_error();
    if (PEM_read_bio(file->reader, &block->label, &block->headers, &block->der, &block->size))
        return true;
    *block = (struct block){0};
    return ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE &&
           BIO_ctrl_pending(file->reader) < left;
}

/* For a file with no PEM in it. Makes the whole of it the current block. */
static long take_as_der(struct key_file *file)
{
    const uint8_t *next = (const uint8_t *)file->text;
    if (!file->size || *next != (V_ASN1_CONSTRUCTED | V_ASN1_SEQUENCE))
        return KW_TLS_NO_KEY;
    PKCS12 *bundle = d2i_PKCS12(NULL, &next, file->size);
    bool is_bundle = bundle != NULL;
    PKCS12_free(bundle);
    if (is_bundle)
        return KW_TLS_PKCS12;
    file->block.der = OPENSSL_memdup(file->text, (size_t)file->size);
    file->block.size = file->size;
    return file->block.der ? 0 : -ENOMEM;
}

static bool is_private(const struct block *block)
{
    return block->label && strstr(block->label, "PRIVATE KEY");
}

/* Anything else stays behind, and so does the text between blocks: it may spell out the key. */
static bool is_public(const struct block *block)
{
    static const char *const labels[] = {
        PEM_STRING_X509,   PEM_STRING_X509_TRUSTED, PEM_STRING_X509_OLD,  PEM_STRING_X509_CRL,
        PEM_STRING_PUBLIC, PEM_STRING_DHPARAMS,     PEM_STRING_DHXPARAMS, PEM_STRING_ECPARAMETERS,
    };
    for (size_t i = 0; i < COUNT(labels); i++) {
        if (strcmp(block->label, labels[i]) == 0)
            return true;
    }
    return false;
}

static long parse_block(struct key_file *file, const struct kw_tls_file *asked, EVP_PKEY **key)
{
    long result = decrypt_block(&file->block, asked->passphrase);
    return result ? result : parse_key(file->block.der, file->block.size, key);
}

/* A key that can't be loaded gets a stub too: the program may want only the certificates. */
static long write_block(struct key_file *file, const struct kw_tls_file *asked, unsigned *keys,
                        BIO *output)
{
    struct block *block = &file->block;
    bool written = true;
    if (!block->label) {
        written = BIO_puts(output, DAMAGED_BLOCK) > 0;
    } else if (strcmp(block->label, "OPENSSH PRIVATE KEY") == 0) {
        return KW_TLS_OPENSSH;
    } else if (is_private(block)) {
        if (*keys > UINT8_MAX)
            return -EFBIG;
        /* A helper has made this file from a key's text. The stub still leads to that key. */
        const char *origin = path_in_stub(block->der, block->size);
        if (origin && strcmp(origin, file->path) == 0)
            return KW_TLS_OWN_STUB;
        const uint8_t *der = origin || decrypt_block(block, asked->passphrase) ? NULL : block->der;
        written = origin ? PEM_write_bio(output, block->label, "", block->der, block->size) > 0
                         : write_stub(output, true, file->path, (uint8_t)*keys, der, block->size);
        ++*keys;
    } else if (is_public(block)) {
        written = PEM_write_bio(output, block->label, "", block->der, block->size) > 0;
    }
    return written ? 0 : -ENOMEM;
}

static long write_der(struct key_file *file, const struct kw_tls_file *asked, BIO *output)
{
    EVP_PKEY *key = NULL;
    long result = take_as_der(file);
    result = result ? result : parse_block(file, asked, &key);
    EVP_PKEY_free(key);
    if (result)
        return result == KW_TLS_DAMAGED ? KW_TLS_NO_KEY : result;
    return write_stub(output, false, file->path, 0, file->block.der, file->block.size) ? 0
                                                                                       : -ENOMEM;
}

static long write_public_text(struct key_file *file, const struct kw_tls_file *asked, BIO *output)
{
    unsigned keys = 0;
    bool any = false;
    bool any_whole = false;
    while (next_block(file)) {
        long result = write_block(file, asked, &keys, output);
        if (result)
            return result;
        any = true;
        any_whole |= file->block.label != NULL;
    }
    if (!any)
        return write_der(file, asked, output);
    return any_whole ? 0 : KW_TLS_DAMAGED;
}

long read_file(const struct kw_tls_read_file *request)
{
    struct key_file file = {0};
    BIO *output = BIO_new(BIO_s_mem());
    long result = output ? take_path(&file, &request->file) : -ENOMEM;
    result = result ? result : open_file(&file, &request->file);
    result = result ? result : write_public_text(&file, &request->file, output);
    if (result == 0) {
        char *text = NULL;
        long size = BIO_get_mem_data(output, &text);
        result = size > 0 ? give(request->text, text, (size_t)size) : KW_TLS_NO_KEY;
    }
    BIO_free(output);
    close_file(&file);
    ERR_clear_error();
    return result;
}

static long find_key(struct key_file *file, const struct kw_tls_load_key *request, EVP_PKEY **key)
{
    long result = open_file(file, &request->file);
    uint32_t keys = 0;
    while (result == 0 && next_block(file)) {
        if (is_private(&file->block) && keys++ == request->number)
            return parse_block(file, &request->file, key);
    }
    if (result == 0)
        result = keys || request->number ? -ENOKEY : take_as_der(file);
    return result ? result : parse_block(file, &request->file, key);
}

long load_key(const struct kw_tls_load_key *request)
{
    struct key_file file = {0};
    long result = take_path(&file, &request->file);
    EVP_PKEY *key = result ? NULL : unwrap_key(request->wrapped);
    if (result == 0 && !key)
        result = find_key(&file, request, &key);
    close_file(&file);
    ERR_clear_error();
    if (result == 0)
        result = give_public_half(key, request->public_key);
    if (result > 0)
        return hand_out_key(key, FILE_KEY);
    EVP_PKEY_free(key);
    return result;
}
