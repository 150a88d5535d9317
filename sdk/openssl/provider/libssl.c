/* SPDX-License-Identifier: Apache-2.0 */
/* Makes each TLS context fit for the domain's keys, and lets libssl take no key but the domain's.
 */
#include "sdk/openssl/provider/provider.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/provider.h>
#include <openssl/ssl.h>
#include <stdatomic.h>
#include <string.h>

static SSL_CTX *new_session_context(OSSL_LIB_CTX *library, const char *query,
                                    const SSL_METHOD *method)
{
    if (!accept_method(method))
        return NULL;
    if ((query && *query) || !OSSL_PROVIDER_available(library, "default")) {
        refuse("was refused a TLS context that picks other providers than OpenSSL's default, since "
               "its session keys would lie outside domain \"%s\"",
               monitor->rule.domain);
        return NULL;
    }
    library = session_library();
    SSL_CTX *context = library ? ORIGINAL(SSL_CTX_new_ex)(library, "?" PROPERTIES, method) : NULL;
    if (context)
        restrict_sessions(context);
    return context;
}

static void check_properties(OSSL_LIB_CTX *library, const char *query)
{
    ERR_set_mark();
    EVP_SIGNATURE *signature = EVP_SIGNATURE_fetch(library, OPERATION_NAME, query);
    ERR_pop_to_mark();
    if (!signature)
        say("made a TLS context whose properties, \"%s\", rule out the keys of domain \"%s\"",
            query, monitor->rule.domain);
    EVP_SIGNATURE_free(signature);
}

static SSL_CTX *new_context_in(OSSL_LIB_CTX *library, const char *query, const SSL_METHOD *method)
{
    activate(library);
    if (monitor->rule.session_keys)
        return new_session_context(library, query, method);
    if (query && *query)
        check_properties(library, query);
    return ORIGINAL(SSL_CTX_new_ex)(library, query, method);
}

static SSL_CTX *new_context(const SSL_METHOD *method)
{
    return new_context_in(NULL, NULL, method);
}

static int no_passphrase(char *room, int size, int writing, void *data)
{
    (void)room, (void)size, (void)writing;
    *(bool *)data = true;
    return -1;
}

/* An encrypted key can't be compared, and is taken for the one. */
static bool is_in_file(const EVP_PKEY *key, const char *path)
{
    bool encrypted = false;
    FILE *file = *path ? ORIGINAL(fopen64)(path, "re") : NULL;
    if (!file)
        return false;
    ERR_set_mark();
    EVP_PKEY *found = PEM_read_PrivateKey(file, NULL, no_passphrase, &encrypted);
    if (!found && !encrypted && fseek(file, 0, SEEK_SET) == 0)
        found = d2i_PrivateKey_fp(file, NULL);
    bool same = encrypted || (found && EVP_PKEY_eq(found, key) == 1);
    ERR_pop_to_mark();
    EVP_PKEY_free(found);
    (void)fclose(file);
    return same;
}

/* A helper doesn't match the policy, so it may have keys of its own. */
static bool accept_key(const EVP_PKEY *key)
{
    static atomic_bool said;
    if (!key || is_ours(EVP_PKEY_get0_provider(key)))
        return true;
    if (monitor->is_helper) {
        if (!atomic_exchange(&said, true))
            say("uses a private key that tls-keys doesn't list, so that key is not protected");
        return true;
    }
    char path[sizeof(*monitor->recent)] = "";
    for (size_t i = 0; i < KW_TLS_RECENT_FILES; i++) {
        memcpy(path, monitor->recent[i], sizeof(path) - 1);
        if (is_in_file(key, path))
            return refuse("was refused a private key from outside domain \"%s\"; add its file to "
                          "tls-keys (last opened: %s)",
                          monitor->rule.domain, path);
    }
    return refuse("was refused a private key from outside domain \"%s\": it came from memory or a "
                  "socket, and only one that is read from a file in tls-keys can be protected",
                  monitor->rule.domain);
}

static int context_use_key(SSL_CTX *context, EVP_PKEY *key)
{
    return accept_key(key) ? ORIGINAL(SSL_CTX_use_PrivateKey)(context, key) : 0;
}

static int connection_use_key(SSL *connection, EVP_PKEY *key)
{
    return accept_key(key) ? ORIGINAL(SSL_use_PrivateKey)(connection, key) : 0;
}

static int context_use_pair(SSL_CTX *context, X509 *certificate, EVP_PKEY *key,
                            STACK_OF(X509) * chain, int replace)
{
    return accept_key(key) &&
           ORIGINAL(SSL_CTX_use_cert_and_key)(context, certificate, key, chain, replace) > 0;
}

static int connection_use_pair(SSL *connection, X509 *certificate, EVP_PKEY *key,
                               STACK_OF(X509) * chain, int replace)
{
    return accept_key(key) &&
           ORIGINAL(SSL_use_cert_and_key)(connection, certificate, key, chain, replace) > 0;
}

void detour_libssl(void)
{
    DETOUR(SSL_CTX_new, new_context);
    DETOUR(SSL_CTX_new_ex, new_context_in);
    DETOUR(SSL_CTX_use_PrivateKey, context_use_key);
    DETOUR(SSL_use_PrivateKey, connection_use_key);
    DETOUR(SSL_CTX_use_cert_and_key, context_use_pair);
    DETOUR(SSL_use_cert_and_key, connection_use_pair);
}
