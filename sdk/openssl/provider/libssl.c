/* SPDX-License-Identifier: Apache-2.0 */
/* Activates the provider when it is first needed, and lets libssl take no key but the domain's. */
#include "sdk/openssl/provider/provider.h"

#include <openssl/decoder.h>
#include <openssl/provider.h>
#include <openssl/ssl.h>
#include <string.h>

static OSSL_DECODER_CTX *new_decoder(EVP_PKEY **key, const char *input, const char *structure,
                                     const char *type, int selection, OSSL_LIB_CTX *library,
                                     const char *query)
{
    activate();
    return ORIGINAL(OSSL_DECODER_CTX_new_for_pkey)(key, input, structure, type, selection, library,
                                                   query);
}

static SSL_CTX *new_context_in(OSSL_LIB_CTX *library, const char *query, const SSL_METHOD *method)
{
    activate();
    if (!monitor->rule.session_keys)
        return ORIGINAL(SSL_CTX_new_ex)(library, query, method);
    if (!accept_method(method))
        return NULL;
    if ((library && library != OSSL_LIB_CTX_get0_global_default()) || (query && *query)) {
        refuse("was refused a TLS context with a library context or properties of its own, since "
               "its session keys would lie outside domain \"%s\"",
               monitor->rule.domain);
        return NULL;
    }
    SSL_CTX *context = ORIGINAL(SSL_CTX_new_ex)(NULL, "?" PROPERTIES, method);
    if (context)
        restrict_sessions(context);
    return context;
}

static SSL_CTX *new_context(const SSL_METHOD *method)
{
    return new_context_in(NULL, NULL, method);
}

static bool accept_key(const EVP_PKEY *key)
{
    const OSSL_PROVIDER *provider = key ? EVP_PKEY_get0_provider(key) : NULL;
    if (!key || (provider && strcmp(OSSL_PROVIDER_get0_name(provider), PROVIDER_NAME) == 0))
        return true;
    return refuse("was refused a private key from outside domain \"%s\"; add its file to tls-keys "
                  "(last opened: %s)",
                  monitor->rule.domain, last_file());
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
    DETOUR(OSSL_DECODER_CTX_new_for_pkey, new_decoder);
    DETOUR(SSL_CTX_new, new_context);
    DETOUR(SSL_CTX_new_ex, new_context_in);
    DETOUR(SSL_CTX_use_PrivateKey, context_use_key);
    DETOUR(SSL_use_PrivateKey, connection_use_key);
    DETOUR(SSL_CTX_use_cert_and_key, context_use_pair);
    DETOUR(SSL_use_cert_and_key, connection_use_pair);
}
