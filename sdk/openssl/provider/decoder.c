/* SPDX-License-Identifier: Apache-2.0 */
/* Turns a stub into a key, by having the domain load the real one. */
#include "sdk/openssl/provider/key.h"

#include <openssl/core_object.h>
#include <openssl/x509.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* With PKCS#8's own bytes. */
#define STUB_ROOM (KW_TLS_MAX_STUB + 64)
/* Each mark is a mapping, of which a process can have only so many. */
#define MAX_MARKS 4096

static bool is_first_load(const char *path)
{
    static _Atomic uint64_t marked[MAX_MARKS];
    uint64_t hash = 0xcbf29ce484222325;
    for (; *path; path++)
        hash = (hash ^ (uint8_t)*path) * 0x100000001b3;
    for (size_t i = 0; i < MAX_MARKS; i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&marked[i], &found, hash) || found == hash)
            return found == 0;
    }
    return false;
}

static void mark_as_loaded(const char *path)
{
    char name[250]; /* The most that the kernel takes. */
    if (!is_first_load(path))
        return;
    (void)snprintf(name, sizeof(name), KW_TLS_LOADED_MARK "%.*s",
                   (int)(sizeof(name) - sizeof(KW_TLS_LOADED_MARK)), path);
    int file = memfd_create(name, MFD_CLOEXEC);
    if (file < 0)
        return;
    (void)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, file, 0);
    close(file);
}

static EVP_PKEY *parse_public_half(OSSL_LIB_CTX *library, const struct kw_tls_public_key *half)
{
    const uint8_t *bytes = half->bytes;
    if (half->type < KW_TLS_ED25519)
        return d2i_PUBKEY_ex(NULL, &bytes, half->size, library, NULL);
    return EVP_PKEY_new_raw_public_key_ex(library, type_names[half->type], NOT_OURS, bytes,
                                          half->size);
}

/* "stub" is the octet string's contents. */
static struct key *load_key(OSSL_LIB_CTX *library, const uint8_t *stub, size_t size)
{
    const char *path = (const char *)stub + KW_TLS_STUB_HEADER;
    size_t before_key = KW_TLS_STUB_HEADER + strlen(path) + 1;
    struct kw_tls_public_key half = {0};
    struct kw_tls_load_key request = {
        .file = file_named(path),
        .number = stub[KW_TLS_STUB_HEADER - 1],
        .wrapped = {stub + before_key, size > before_key ? size - before_key : 0},
        .public_key = {&half, sizeof(half)},
    };
    struct key *key = may_hold_keys(path) ? calloc(1, sizeof(*key)) : NULL;
    if (!key)
        return NULL;
    key->handle = monitor->enter(KW_TLS_LOAD_KEY, &request);
    bool loaded = !kw_tls_failed(key->handle);
    key->type = half.type;
    key->library = library;
    key->public_half = loaded ? parse_public_half(library, &half) : NULL;
    if (key->public_half) {
        mark_as_loaded(path);
        return key;
    }
    refuse("can't load the key %s into domain \"%s\": %s", path, monitor->rule.domain,
           loaded ? "no provider of the program's takes its public half" : error_text(key->handle));
    free_key(key);
    return NULL;
}

/* Replaces a stub's DER with its octet string and a NUL. Returns the size, or 0 for other input. */
static size_t open_stub(uint8_t *bytes, size_t size)
{
    const uint8_t *content = bytes;
    int length = 0;
    if (!memmem(bytes, size, KW_TLS_STUB_MARK, sizeof(KW_TLS_STUB_MARK)))
        return 0;
    PKCS8_PRIV_KEY_INFO *stub = d2i_PKCS8_PRIV_KEY_INFO(NULL, &content, (long)size);
    bool ours = stub && PKCS8_pkey_get0(NULL, &content, &length, NULL, stub) &&
                length > (int)KW_TLS_STUB_HEADER;
    if (ours) {
        memcpy(bytes, content, (size_t)length);
        bytes[length] = '\0';
    }
    PKCS8_PRIV_KEY_INFO_free(stub);
    return ours ? (size_t)length : 0;
}

/* Returning 1 without a call back tells OpenSSL that the input is not ours. */
static int decode(void *provider, OSSL_CORE_BIO *input, int selection, OSSL_CALLBACK *callback,
                  void *data, OSSL_PASSPHRASE_CALLBACK *ask_passphrase, void *passphrase_data)
{
    (void)selection, (void)ask_passphrase, (void)passphrase_data;
    size_t size = 0;
    uint8_t *stub = malloc(STUB_ROOM);
    if (!stub)
        return 0;
    size_t got = core_read(input, stub, STUB_ROOM, &size) ? size : 0;
    size = open_stub(stub, got);
    struct key *key = size ? load_key(library_of(provider), stub, size) : NULL;
    OPENSSL_cleanse(stub, got); /* It may be a key of the program's own. */
    free(stub);
    if (!key)
        return !size;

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

/* OpenSSL asks, without a check, if the key is of another type than the program wanted. */
static int export_nothing(void)
{
    return 0;
}

static const OSSL_DISPATCH functions[] = {
    DISPATCH(DECODER_NEWCTX, new_stateless),          DISPATCH(DECODER_FREECTX, free_stateless),
    DISPATCH(DECODER_DOES_SELECTION, does_selection), DISPATCH(DECODER_DECODE, decode),
    DISPATCH(DECODER_EXPORT_OBJECT, export_nothing),  DISPATCH_END,
};

#define LIST(symbol, name, oid)                                                                    \
    {name, PROPERTIES ",input=der,structure=PrivateKeyInfo", functions, NULL},
const OSSL_ALGORITHM decoders[] = {KW_TLS_FILE_KEY_TYPES(LIST) ALGORITHMS_END};
