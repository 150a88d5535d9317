/* SPDX-License-Identifier: Apache-2.0 */
/*
 * How the monitor hands a tls-keys domain to the provider. The grant lists two libraries for such a
 * domain: KW_TLS_DOMAIN_FILE and the system's libcrypto. The provider stands beside the first.
 */
#ifndef KEYWALL_ABI_TLS_H
#define KEYWALL_ABI_TLS_H

#include "sdk/abi/grant.h"

#include <stdbool.h>
#include <stdint.h>

#define KW_TLS_VERSION 2
#define KW_TLS_DOMAIN_FILE "keywall-tls-domain.so"
#define KW_TLS_PROVIDER_FILE "keywall-tls-provider.so"
#define KW_TLS_LIBCRYPTO "libcrypto.so.3"
#define KW_TLS_LIBSSL "libssl.so.3"
#define KW_TLS_ENTRY "kw_tls_enter"
#define KW_TLS_ATTACH "kw_tls_attach"

/* The policy's part. The pointers lead into the grant, which nobody can write. */
struct kw_tls_rule {
    const char *domain;
    const char *patterns; /* Back to back, each with its NUL. */
    uint32_t pattern_count;
    bool session_keys;
};

static inline struct kw_tls_rule kw_tls_rule_of(const struct kw_grant *grant,
                                                const struct kw_grant_domain *rule)
{
    return (struct kw_tls_rule){rule->name, (const char *)grant + rule->tls_keys.offset,
                                rule->tls_keys.count, (rule->flags & KW_DOMAIN_SESSION_KEYS) != 0};
}

/* The functions whose callers reach the provider first, as X(library, name). */
#define KW_TLS_EACH_DETOUR(X)                                                                      \
    X(LIBC, open)                                                                                  \
    X(LIBC, open64)                                                                                \
    X(LIBC, __open_2)                                                                              \
    X(LIBC, __open64_2)                                                                            \
    X(LIBC, openat)                                                                                \
    X(LIBC, openat64)                                                                              \
    X(LIBC, fopen)                                                                                 \
    X(LIBC, fopen64)                                                                               \
    X(LIBCRYPTO, OSSL_DECODER_CTX_new_for_pkey)                                                    \
    X(LIBSSL, SSL_CTX_new)                                                                         \
    X(LIBSSL, SSL_CTX_new_ex)                                                                      \
    X(LIBSSL, SSL_new)                                                                             \
    X(LIBSSL, SSL_set_options)                                                                     \
    X(LIBSSL, SSL_CTX_use_PrivateKey)                                                              \
    X(LIBSSL, SSL_use_PrivateKey)                                                                  \
    X(LIBSSL, SSL_CTX_use_cert_and_key)                                                            \
    X(LIBSSL, SSL_use_cert_and_key)                                                                \
    X(LIBSSL, SSL_CTX_callback_ctrl)                                                               \
    X(LIBSSL, SSL_CTX_set_tlsext_ticket_key_evp_cb)                                                \
    X(LIBSSL, SSL_CTX_set_keylog_callback)                                                         \
    X(LIBSSL, SSL_set_quic_tls_cbs)                                                                \
    X(LIBSSL, SSL_CTX_add_custom_ext)

#define KW_TLS_DETOUR_NUMBER(library, name) KW_DETOUR_##name,
enum kw_tls_detour { KW_TLS_EACH_DETOUR(KW_TLS_DETOUR_NUMBER) KW_DETOUR_COUNT };

/* Lies outside the domain, and is used only with the program's rights. */
struct kw_tls_link {
    uint32_t version;
    struct kw_tls_rule rule;
    long (*enter)(long call, void *request);
    uintptr_t originals[KW_DETOUR_COUNT];
    uintptr_t detours[KW_DETOUR_COUNT]; /* The provider's to fill in. At 0, the original runs. */
};

/* Exported by the provider as KW_TLS_ATTACH. False if the link is of another version. */
typedef bool kw_tls_attach_function(struct kw_tls_link *link);

#endif
