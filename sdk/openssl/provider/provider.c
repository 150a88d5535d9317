/* SPDX-License-Identifier: Apache-2.0 */
/* How the provider joins OpenSSL, with no help from openssl.cnf. */
#include "sdk/openssl/provider/provider.h"

#include "sdk/abi/grant.h"
#include "sdk/openssl/provider/key.h"

#include <openssl/err.h>
#include <openssl/kdf.h>
#include <openssl/provider.h>
#include <pthread.h>
#include <strings.h>
#include <unistd.h>

struct kw_tls_link *monitor;
OSSL_FUNC_BIO_read_ex_fn *core_read;
const OSSL_PROVIDER *post_quantum;

static const OSSL_ALGORITHM *query(void *provider, int operation, int *no_cache)
{
    (void)provider;
    *no_cache = 0;
    bool sessions = monitor->rule.session_keys;
    switch (operation) {
    case OSSL_OP_DECODER:
        return decoders;
    case OSSL_OP_KEYMGMT:
        return sessions ? key_managers : key_managers + EXCHANGE_ONLY_TYPES;
    case OSSL_OP_SIGNATURE:
        return signatures;
    case OSSL_OP_ASYM_CIPHER:
        return decrypters;
    case OSSL_OP_KEYEXCH:
        return sessions ? exchanges : NULL;
    case OSSL_OP_KEM:
        return sessions ? encapsulations : NULL;
    case OSSL_OP_KDF:
        return sessions ? derivations : NULL;
    case OSSL_OP_MAC:
        return sessions ? macs : NULL;
    case OSSL_OP_CIPHER:
        return sessions ? ciphers : NULL;
    default:
        return NULL;
    }
}

/* With session-keys libssl prefers our key managers, and so takes these lists from us alone. */
static int list(void *provider, const char *capability, OSSL_CALLBACK *callback, void *data)
{
    (void)provider;
    if (!monitor->rule.session_keys)
        return 1;
    if (strcasecmp(capability, "TLS-SIGALG") == 0 && post_quantum)
        return OSSL_PROVIDER_get_capabilities(post_quantum, capability, callback, data);
    return strcasecmp(capability, "TLS-GROUP") != 0 || list_groups(callback, data);
}

static int initialise(const OSSL_CORE_HANDLE *core, const OSSL_DISPATCH *offered,
                      const OSSL_DISPATCH **functions, void **provider)
{
    static const OSSL_DISPATCH ours[] = {
        DISPATCH(PROVIDER_QUERY_OPERATION, query),
        DISPATCH(PROVIDER_GET_CAPABILITIES, list),
        DISPATCH_END,
    };
    for (; offered->function_id; offered++) {
        if (offered->function_id == OSSL_FUNC_BIO_READ_EX)
            core_read = OSSL_FUNC_BIO_read_ex(offered);
    }
    *functions = ours;
    *provider = (void *)core;
    return core_read != NULL;
}

/*
 * Among equals, OpenSSL picks the implementation that it learnt of first, and one fetch teaches it
 * all of a kind. After these, ours serve only our own keys and callers that ask for us by name.
 */
static void put_others_first(void)
{
    ERR_set_mark();
    EVP_KEYMGMT_free(EVP_KEYMGMT_fetch(NULL, "RSA", NULL));
    EVP_KEYMGMT *hybrid = EVP_KEYMGMT_fetch(NULL, "X25519MLKEM768", "provider=default");
    post_quantum = hybrid ? EVP_KEYMGMT_get0_provider(hybrid) : NULL;
    EVP_KEYMGMT_free(hybrid);
    if (monitor->rule.session_keys) {
        EVP_KDF_free(EVP_KDF_fetch(NULL, "HKDF", NULL));
        EVP_MAC_free(EVP_MAC_fetch(NULL, "HMAC", NULL));
        EVP_CIPHER_free(EVP_CIPHER_fetch(NULL, "AES-128-GCM", NULL));
    }
    ERR_pop_to_mark();
}

static void join_openssl(void)
{
    OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL);
    put_others_first();
    EVP_SIGNATURE *signature = NULL;
    if (OSSL_PROVIDER_add_builtin(NULL, PROVIDER_NAME, initialise) &&
        OSSL_PROVIDER_try_load(NULL, PROVIDER_NAME, 1))
        signature = EVP_SIGNATURE_fetch(NULL, OPERATION_NAME, NULL);
    if (!signature) {
        const char *reason = ERR_reason_error_string(ERR_peek_last_error());
        say("can't activate the TLS provider: OpenSSL says \"%s\"; does default_properties in "
            "openssl.cnf rule it out?",
            reason ? reason : "failed");
        _exit(KW_EXIT_REFUSED);
    }
    EVP_SIGNATURE_free(signature);
}

void activate(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* Loading the site's configuration may itself decode a key. */
    static __thread bool entered;
    if (entered)
        return;
    entered = true;
    pthread_once(&once, join_openssl);
}

/* Leaves OpenSSL untouched, so that the program can still choose its allocator and settings. */
__attribute__((visibility("default"))) bool kw_tls_attach(struct kw_tls_link *link)
{
    if (link->version != KW_TLS_VERSION)
        return false;
    monitor = link;
    detour_files();
    detour_libssl();
    if (link->rule.session_keys)
        detour_sessions();
    return true;
}
