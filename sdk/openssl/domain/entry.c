/* SPDX-License-Identifier: Apache-2.0 */
/* The domain's start, and its one entry point. */
#include "sdk/abi/link.h"
#include "sdk/openssl/domain/domain.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <stdatomic.h>
#include <sys/random.h>

struct kw_tls_rule rule;

enum { BROKEN, LOADED, STARTING, READY };
static atomic_int stage;

bool take(void *inside, size_t room, struct kw_tls_bytes outside)
{
    return outside.size <= room && kw_copy_in(inside, outside.data, outside.size) == KW_OK;
}

long give(struct kw_tls_room outside, const void *inside, size_t size)
{
    bool given = size <= outside.size && kw_copy_out(outside.data, inside, size) == KW_OK;
    return given ? (long)size : KW_TLS_BAD_REQUEST;
}

bool lies_outside(const void *data, size_t size)
{
    return size <= KW_TLS_MAX_MESSAGE && kw_check_buffer(data, size) == KW_OK;
}

long hand_out(void *object, enum object_type type, void (*destroy)(void *))
{
    kw_handle handle = kw_handle_open(object, type, destroy);
    if (!handle)
        destroy(object);
    return handle ? (long)handle : -ENOMEM;
}

static void free_key(void *key)
{
    EVP_PKEY_free(key);
}

long hand_out_key(EVP_PKEY *key, enum object_type type)
{
    return hand_out(key, type, free_key);
}

static long close_handle(kw_handle handle)
{
    for (unsigned type = FILE_KEY; type <= RECORD_CIPHER; type++) {
        if (kw_handle_close(handle, type) == KW_OK)
            return 0;
    }
    return KW_TLS_BAD_REQUEST;
}

const EVP_MD *digest_with_number(int number)
{
    static const int numbers[] = {NID_sha256, NID_sha384, NID_sha512,
                                  NID_sha224, NID_sha1,   NID_md5_sha1};
    static EVP_MD *_Atomic digests[COUNT(numbers)];
    for (size_t i = 0; i < COUNT(numbers); i++) {
        if (numbers[i] != number)
            continue;
        EVP_MD *none = NULL;
        EVP_MD *digest = digests[i] ? NULL : EVP_MD_fetch(NULL, OBJ_nid2sn(number), NULL);
        if (digest && !atomic_compare_exchange_strong(&digests[i], &none, digest))
            EVP_MD_free(digest);
        return digests[i];
    }
    return NULL;
}

static int random_bytes(unsigned char *bytes, int size)
{
    while (size > 0) {
        ssize_t got = getrandom(bytes, (size_t)size, 0);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return 0;
        bytes += got;
        size -= (int)got;
    }
    return 1;
}

static int always_seeded(void)
{
    return 1;
}

__attribute__((constructor)) static void start(void)
{
    /* The kernel's generator leaves no state here that a fork could repeat. */
    static const RAND_METHOD kernel = {
        .bytes = random_bytes, .pseudorand = random_bytes, .status = always_seeded};
    struct kw_link_domain self;
    kw_link_self(&self);
    rule = kw_tls_rule_of(self.grant, self.rule);
    uint64_t without =
        OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT | OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS;
    /* Only an encrypted key names its cipher in the older way. */
    if (!rule.passphrase)
        without |= OPENSSL_INIT_NO_ADD_ALL_CIPHERS | OPENSSL_INIT_NO_ADD_ALL_DIGESTS;
    if (OPENSSL_init_crypto(without, NULL) && RAND_set_rand_method(&kernel) &&
        (!rule.session_keys || (start_stand_ins() && start_schedules() && start_ciphers())))
        stage = LOADED;
}

/* What reads a file, and so may have to be repeated. It succeeds only once. */
static long finish_start(void)
{
    struct kw_link_domain self;
    kw_link_self(&self);
    if (!atomic_compare_exchange_strong(&stage, &(int){LOADED}, STARTING))
        return KW_TLS_FAILED;
    long result = start_stubs(self.grant);
    stage = result ? LOADED : READY;
    return result;
}

#define CALL(number, function)                                                                     \
    case number: {                                                                                 \
        struct kw_tls_##function copy;                                                             \
        return kw_copy_in(&copy, request, sizeof(copy)) ? KW_TLS_BAD_REQUEST : function(&copy);    \
    }

static long dispatch(long call, const void *request)
{
    if (call >= KW_TLS_GENERATE && !rule.session_keys)
        return KW_TLS_BAD_REQUEST;
    switch (call) {
        CALL(KW_TLS_READ_FILE, read_file)
        CALL(KW_TLS_LOAD_KEY, load_key)
        CALL(KW_TLS_SIGN, sign)
        CALL(KW_TLS_OPERATE, operate)
        CALL(KW_TLS_GENERATE, generate)
        CALL(KW_TLS_AGREE, agree)
        CALL(KW_TLS_EXTRACT, extract)
        CALL(KW_TLS_EXPAND, expand)
        CALL(KW_TLS_PRF, prf)
        CALL(KW_TLS_MAC, mac)
        CALL(KW_TLS_NEW_CIPHER, new_cipher)
        CALL(KW_TLS_RECORD, record)
        CALL(KW_TLS_TICKET, ticket)
        CALL(KW_TLS_ENCAPSULATE, encapsulate)
    case KW_TLS_CLOSE:
        return close_handle((kw_handle)request);
    default:
        return KW_TLS_BAD_REQUEST;
    }
}

/* The empty name stands for the policy's tls-keys domain, whatever that is called. */
KW_ENTRY("", long, kw_tls_enter, long call, const void *request)
{
    if (stage != READY)
        return call == KW_TLS_START ? finish_start() : KW_TLS_FAILED;
    long result = dispatch(call, request);
    if (kw_tls_failed(result))
        ERR_clear_error();
    return result;
}
