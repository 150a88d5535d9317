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

#define KW_TLS_VERSION 3
#define KW_TLS_DOMAIN_FILE "keywall-tls-domain.so"
#define KW_TLS_PROVIDER_FILE "keywall-tls-provider.so"
#define KW_TLS_LIBCRYPTO "libcrypto.so.3"
#define KW_TLS_LIBSSL "libssl.so.3"
#define KW_TLS_ENTRY "kw_tls_enter"
#define KW_TLS_ATTACH "kw_tls_attach"

/* The monitor's one call to that entry point, before any of the provider's. */
#define KW_TLS_START 100

#define KW_TLS_MAX_PATH 4096
#define KW_TLS_MAX_FILE (1U << 20)

/* Random bytes beside the daemon's sockets, for root alone. See sdk/openssl/domain/stubs.c. */
#define KW_TLS_SECRET_FILE "stub-secret"
#define KW_TLS_SECRET_SIZE 32

/*
 * A process that has loaded a key into its domain maps an empty memory file, named by this and the
 * key's path. The mark passes to forks, goes at an exec, and needs no daemon to remember it.
 */
#define KW_TLS_LOADED_MARK "keywall-key:"

/* How the names of the TLS libraries that can't use a stub begin. */
#define KW_TLS_OTHER_LIBRARIES                                                                     \
    "libgnutls.so", "libmbedtls.so", "libwolfssl.so", "libssl3.so", "libssl.so.1", "librustls.so"

#define KW_ENV_CREDENTIALS "CREDENTIALS_DIRECTORY"

/* The policy's part. The pointers lead into the grant, which nobody can write. */
struct kw_tls_rule {
    const char *domain;
    const char *patterns; /* Back to back, each with its NUL. */
    uint32_t pattern_count;
    const char *passphrase; /* An absolute path, a credential's name, or NULL. */
    bool session_keys;
};

static inline const char *kw_tls_next_pattern(const char *pattern)
{
    while (*pattern++)
        continue;
    return pattern;
}

#define kw_each_pattern(pattern, rule)                                                             \
    for (uint32_t left_ = (rule)->pattern_count; left_; left_ = 0)                                 \
        for (const char *pattern = (rule)->patterns; left_;                                        \
             left_--, (pattern) = kw_tls_next_pattern(pattern))

static inline struct kw_tls_rule kw_tls_rule_of(const struct kw_grant *grant,
                                                const struct kw_grant_domain *domain)
{
    struct kw_tls_rule rule = {domain->name, (const char *)grant + domain->tls_keys.offset,
                               domain->tls_keys.count, 0,
                               (domain->flags & KW_DOMAIN_SESSION_KEYS) != 0};
    if ((domain->flags & KW_DOMAIN_PASSPHRASE) && rule.pattern_count) {
        rule.passphrase = rule.patterns;
        rule.pattern_count--;
        for (uint32_t i = 0; i < rule.pattern_count; i++)
            rule.passphrase = kw_tls_next_pattern(rule.passphrase);
    }
    return rule;
}

/* The functions of libc that the monitor stands in for, to keep the program from its key files. */
#define KW_TLS_EACH_FILE_DETOUR(X)                                                                 \
    X(LIBC, open)                                                                                  \
    X(LIBC, open64)                                                                                \
    X(LIBC, __open_2)                                                                              \
    X(LIBC, __open64_2)                                                                            \
    X(LIBC, openat)                                                                                \
    X(LIBC, openat64)                                                                              \
    X(LIBC, __openat_2)                                                                            \
    X(LIBC, __openat64_2)                                                                          \
    X(LIBC, fopen)                                                                                 \
    X(LIBC, fopen64)                                                                               \
    X(LIBC, freopen)                                                                               \
    X(LIBC, freopen64)                                                                             \
    X(LIBC, chroot)

/* The functions whose callers reach the provider first. All but the first load it if need be. */
#define KW_TLS_EACH_OPENSSL_DETOUR(X)                                                              \
    X(LIBCRYPTO, EVP_KEYMGMT_fetch)                                                                \
    X(LIBCRYPTO, OSSL_DECODER_CTX_new_for_pkey)                                                    \
    X(LIBCRYPTO, PEM_read_bio_PrivateKey)                                                          \
    X(LIBCRYPTO, PEM_read_bio_PrivateKey_ex)                                                       \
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

/* Each as X(library, name). */
#define KW_TLS_EACH_DETOUR(X) KW_TLS_EACH_FILE_DETOUR(X) KW_TLS_EACH_OPENSSL_DETOUR(X)

#define KW_TLS_DETOUR_NUMBER(library, name) KW_DETOUR_##name,
enum kw_tls_detour { KW_TLS_EACH_DETOUR(KW_TLS_DETOUR_NUMBER) KW_DETOUR_COUNT };

#define KW_TLS_RECENT_FILES 8

/* Lies outside the domain, and is used only with the program's rights. */
struct kw_tls_link {
    uint32_t version;
    struct kw_tls_rule rule;
    long (*enter)(long call, void *request);
    bool is_helper;
    /* On mprotect, a helper may have either of these two, but not both. */
    bool shares_view;
    bool has_keys;
    char root[256];       /* Where chroot has taken the process, or empty. */
    char passphrase[256]; /* The file's path, or empty. */
    /* For messages: the last few small files that the program opened, and that are not listed. */
    char recent[KW_TLS_RECENT_FILES][256];
    uintptr_t originals[KW_DETOUR_COUNT];

    /* The provider fills in the rest. At 0, the original runs. */
    uintptr_t detours[KW_DETOUR_COUNT];
    /* Each opens the stub of a listed file, and sets errno if it can't. "old" is freopen's. */
    int (*open_stub)(const char *name, bool close_on_exec, const void *caller);
    void *(*open_stream)(const char *name, const char *mode, void *old, const void *caller);
};

/* How many bytes of a listed name lie above the process's root. */
static inline uint32_t kw_tls_above_root(const struct kw_tls_link *link, const char *name)
{
    uint32_t size = 0;
    while (link->root[size] && link->root[size] == name[size])
        size++;
    return !link->root[size] && name[size] == '/' ? size : 0;
}

/* Exported by the provider as KW_TLS_ATTACH. False if the link is of another version. */
typedef bool kw_tls_attach_function(struct kw_tls_link *link);

#endif
