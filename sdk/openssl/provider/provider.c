/* SPDX-License-Identifier: Apache-2.0 */
/*
 * How the provider joins OpenSSL, with no help from openssl.cnf. The program's library contexts get
 * only what serves the keys from files. The algorithms that work on stand-ins would give anyone but
 * libssl wrong results, so they are in a context of their own.
 */
#include "sdk/openssl/provider/provider.h"

#include "sdk/abi/grant.h"
#include "sdk/openssl/provider/key.h"

#include <openssl/err.h>
#include <openssl/kdf.h>
#include <openssl/provider.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct kw_tls_link *monitor;
OSSL_FUNC_BIO_read_ex_fn *core_read;
const OSSL_PROVIDER *post_quantum;

/* The provider in one library context. One that has gone keeps its place, for the next. */
struct instance {
    OSSL_LIB_CTX *_Atomic library;
    atomic_bool is_ready;
    struct instance *next;
};

static struct instance *_Atomic instances;
static OSSL_LIB_CTX *_Atomic sessions;
/* Guards additions to the list. Loading the site's configuration may itself decode a key. */
static pthread_mutex_t joining = PTHREAD_MUTEX_INITIALIZER;
static __thread bool is_joining;

OSSL_LIB_CTX *library_of(void *provider)
{
    return ((struct instance *)provider)->library;
}

bool is_ours(const OSSL_PROVIDER *provider)
{
    return provider && strcmp(OSSL_PROVIDER_get0_name(provider), PROVIDER_NAME) == 0;
}

static struct instance *instance_in(const OSSL_LIB_CTX *library)
{
    struct instance *instance = instances;
    while (instance && instance->library != library)
        instance = instance->next;
    return instance;
}

static const OSSL_ALGORITHM *query(void *provider, int operation, int *no_cache)
{
    *no_cache = 0;
    bool for_libssl = library_of(provider) == sessions;
    switch (operation) {
    case OSSL_OP_DECODER:
        return decoders;
    case OSSL_OP_KEYMGMT:
        return for_libssl ? session_managers : file_managers;
    case OSSL_OP_SIGNATURE:
        return signatures;
    case OSSL_OP_ASYM_CIPHER:
        return key_ciphers;
    case OSSL_OP_KEYEXCH:
        return for_libssl ? exchanges : key_exchanges;
    case OSSL_OP_KEM:
        return for_libssl ? encapsulations : key_encapsulations;
    case OSSL_OP_KDF:
        return for_libssl ? derivations : NULL;
    case OSSL_OP_MAC:
        return for_libssl ? macs : NULL;
    case OSSL_OP_CIPHER:
        return for_libssl ? ciphers : NULL;
    default:
        return NULL;
    }
}

/* libssl prefers our key managers there, and so takes these lists from us alone. */
static int list(void *provider, const char *capability, OSSL_CALLBACK *callback, void *data)
{
    if (library_of(provider) != sessions)
        return 1;
    if (strcasecmp(capability, "TLS-SIGALG") == 0 && post_quantum)
        return OSSL_PROVIDER_get_capabilities(post_quantum, capability, callback, data);
    return strcasecmp(capability, "TLS-GROUP") != 0 || list_groups(callback, data);
}

static void leave(struct instance *instance)
{
    instance->is_ready = false;
    instance->library = NULL;
}

/* For a built-in provider, the core's context is the library context itself. */
static int initialise(const OSSL_CORE_HANDLE *core, const OSSL_DISPATCH *offered,
                      const OSSL_DISPATCH **functions, void **provider)
{
    static const OSSL_DISPATCH ours[] = {
        DISPATCH(PROVIDER_QUERY_OPERATION, query),
        DISPATCH(PROVIDER_GET_CAPABILITIES, list),
        DISPATCH(PROVIDER_TEARDOWN, leave),
        DISPATCH_END,
    };
    OSSL_LIB_CTX *library = NULL;
    for (; offered->function_id; offered++) {
        if (offered->function_id == OSSL_FUNC_BIO_READ_EX)
            core_read = OSSL_FUNC_BIO_read_ex(offered);
        if (offered->function_id == OSSL_FUNC_CORE_GET_LIBCTX)
            library = (OSSL_LIB_CTX *)OSSL_FUNC_core_get_libctx(offered)(core);
    }
    struct instance *instance = instance_in(NULL);
    if (!instance && (instance = calloc(1, sizeof(*instance)))) {
        instance->next = instances;
        instances = instance;
    }
    if (!instance || !core_read)
        return 0;
    instance->library = library ? library : OSSL_LIB_CTX_get0_global_default();
    *functions = ours;
    *provider = instance;
    return 1;
}

/*
 * Among equals, OpenSSL picks the implementation that it learnt of first, and one fetch teaches it
 * all of a kind. After these, ours serve only our own keys and callers that ask for us by name.
 */
static void put_others_first(OSSL_LIB_CTX *library)
{
    EVP_KEYMGMT_free(EVP_KEYMGMT_fetch(library, "RSA", NULL));
    if (library != sessions)
        return;
    EVP_KEYMGMT *hybrid = EVP_KEYMGMT_fetch(library, "X25519MLKEM768", NULL);
    post_quantum = hybrid ? EVP_KEYMGMT_get0_provider(hybrid) : NULL;
    EVP_KEYMGMT_free(hybrid);
    EVP_KDF_free(EVP_KDF_fetch(library, "HKDF", NULL));
    EVP_MAC_free(EVP_MAC_fetch(library, "HMAC", NULL));
    EVP_CIPHER_free(EVP_CIPHER_fetch(library, "AES-128-GCM", NULL));
}

static void join(OSSL_LIB_CTX *library)
{
    ERR_set_mark();
    put_others_first(library);
    ERR_pop_to_mark();
    EVP_SIGNATURE *signature = NULL;
    if (OSSL_PROVIDER_add_builtin(library, PROVIDER_NAME, initialise) &&
        OSSL_PROVIDER_try_load(library, PROVIDER_NAME, 1))
        signature = EVP_SIGNATURE_fetch(library, OPERATION_NAME, NULL);
    if (!signature) {
        const char *reason = ERR_reason_error_string(ERR_peek_last_error());
        say("can't activate the TLS provider: OpenSSL says \"%s\"; does default_properties in "
            "openssl.cnf rule it out?",
            reason ? reason : "failed");
        if (!monitor->is_helper)
            _exit(KW_EXIT_REFUSED);
        ERR_clear_error();
    }
    EVP_SIGNATURE_free(signature);
}

void activate(OSSL_LIB_CTX *library)
{
    library = library ? library : OSSL_LIB_CTX_set0_default(NULL);
    const struct instance *known = instance_in(library);
    if (is_joining || !library || (known && known->is_ready))
        return;
    is_joining = true;
    if (library == OSSL_LIB_CTX_get0_global_default())
        OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL);
    pthread_mutex_lock(&joining);
    if (!instance_in(library))
        join(library);
    struct instance *instance = instance_in(library);
    if (instance)
        instance->is_ready = true;
    pthread_mutex_unlock(&joining);
    is_joining = false;
}

static void make_session_library(void)
{
    OSSL_LIB_CTX *library = OSSL_LIB_CTX_new();
    if (!library || !OSSL_PROVIDER_load(library, "default"))
        return;
    sessions = library;
    activate(library);
}

OSSL_LIB_CTX *session_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_session_library);
    return sessions;
}

/* Leaves OpenSSL untouched, so that the program can still choose its allocator and settings. */
__attribute__((visibility("default"))) bool kw_tls_attach(struct kw_tls_link *link)
{
    if (link->version != KW_TLS_VERSION)
        return false;
    monitor = link;
    detour_files();
    detour_libcrypto();
    detour_libssl();
    if (link->rule.session_keys)
        detour_sessions();
    return true;
}
