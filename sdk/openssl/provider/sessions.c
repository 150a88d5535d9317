/* SPDX-License-Identifier: Apache-2.0 */
/*
 * With session-keys, turns down what would need a real secret outside the domain. A program that
 * gets round this gains nothing: libssl has only stand-ins, and the handshake fails.
 */
#include "sdk/openssl/provider/key.h"

#include <dlfcn.h>
#include <openssl/ssl.h>
#include <stdatomic.h>

#define QUIC_PARAMETERS 0x39

static int (*_Atomic default_policy)(const SSL *, const SSL_CTX *, int, int, int, void *, void *);

static bool can_protect(const SSL_CIPHER *suite)
{
    int cipher = SSL_CIPHER_get_cipher_nid(suite);
    int exchange = SSL_CIPHER_get_kx_nid(suite);
    return (exchange == NID_kx_ecdhe || exchange == NID_kx_any) &&
           (cipher == NID_aes_128_gcm || cipher == NID_aes_256_gcm ||
            cipher == NID_chacha20_poly1305);
}

static int allow(const SSL *connection, const SSL_CTX *context, int question, int bits, int number,
                 void *subject, void *data)
{
    const uint8_t *id = subject; /* Of a group, as on the wire. */
    bool allowed = true;
    switch (question) {
    case SSL_SECOP_CIPHER_SUPPORTED:
    case SSL_SECOP_CIPHER_SHARED:
    case SSL_SECOP_CIPHER_CHECK:
        allowed = can_protect(subject);
        break;
    case SSL_SECOP_CURVE_SUPPORTED:
    case SSL_SECOP_CURVE_SHARED:
    case SSL_SECOP_CURVE_CHECK:
        allowed = group_with_id((unsigned)id[0] << 8 | id[1]);
        break;
    case SSL_SECOP_VERSION:
        allowed = number >= TLS1_2_VERSION && number != DTLS1_VERSION;
        break;
    default:
        break;
    }
    return allowed && default_policy(connection, context, question, bits, number, subject, data);
}

void restrict_sessions(SSL_CTX *context)
{
    default_policy = SSL_CTX_get_security_callback(context);
    SSL_CTX_set_security_callback(context, allow);
}

static void turn_down(atomic_bool *said, const char *what)
{
    if (!atomic_exchange(said, true))
        say("was refused %s, since session keys stay in domain \"%s\"", what, monitor->rule.domain);
}

static uint64_t without_kernel_tls(uint64_t options)
{
    static atomic_bool said;
    if (options & SSL_OP_ENABLE_KTLS)
        turn_down(&said, "kernel TLS");
    return options & ~SSL_OP_ENABLE_KTLS;
}

static SSL *new_connection(SSL_CTX *context)
{
    SSL *connection = ORIGINAL(SSL_new)(context);
    if (connection)
        SSL_clear_options(connection, ~without_kernel_tls(SSL_get_options(connection)));
    return connection;
}

/* nginx copies a context's options again once it knows the server's name. */
static uint64_t set_options(SSL *connection, uint64_t options)
{
    return ORIGINAL(SSL_set_options)(connection, without_kernel_tls(options));
}

static void set_key_log(SSL_CTX *context, SSL_CTX_keylog_cb_func callback)
{
    static atomic_bool said;
    (void)context;
    if (callback)
        turn_down(&said, "key logging");
}

static int set_ticket_keys(SSL_CTX *context, void (*callback)(void))
{
    static atomic_bool said;
    (void)context;
    if (callback)
        turn_down(&said, "ticket keys of its own");
    return !callback;
}

static long set_callback(SSL_CTX *context, int which, void (*callback)(void))
{
    if (which == SSL_CTRL_SET_TLSEXT_TICKET_KEY_CB)
        return set_ticket_keys(context, callback);
    return ORIGINAL(SSL_CTX_callback_ctrl)(context, which, callback);
}

/* QUIC protects its packets outside libssl's records, with keys that would be only stand-ins. */
static int no_quic(void)
{
    return refuse("was refused QUIC, since session keys stay in domain \"%s\"",
                  monitor->rule.domain);
}

/*
 * libssl calls these itself to compare methods, so they can't be detoured. 3.0 has none, and even a
 * weak import would tie this build to the release that it was linked with.
 */
bool accept_method(const SSL_METHOD *method)
{
    static const char *const names[] = {"OSSL_QUIC_client_method", "OSSL_QUIC_client_thread_method",
                                        "OSSL_QUIC_server_method"};
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
        const SSL_METHOD *(*quic)(void);
        *(void **)&quic = dlsym(RTLD_DEFAULT, names[i]);
        if (!quic)
            (void)dlerror();
        else if (quic() == method)
            return no_quic();
    }
    return true;
}

/* A program that has its own QUIC, as nginx does, adds the extension for its transport parameters.
 */
static int add_extension(SSL_CTX *context, unsigned type, unsigned messages,
                         SSL_custom_ext_add_cb_ex add, SSL_custom_ext_free_cb_ex release,
                         void *add_data, SSL_custom_ext_parse_cb_ex parse, void *parse_data)
{
    if (type == QUIC_PARAMETERS)
        return no_quic();
    return ORIGINAL(SSL_CTX_add_custom_ext)(context, type, messages, add, release, add_data, parse,
                                            parse_data);
}

void detour_sessions(void)
{
    DETOUR(SSL_new, new_connection);
    DETOUR(SSL_set_options, set_options);
    DETOUR(SSL_CTX_set_keylog_callback, set_key_log);
    DETOUR(SSL_CTX_set_tlsext_ticket_key_evp_cb, set_ticket_keys);
    DETOUR(SSL_CTX_callback_ctrl, set_callback);
    DETOUR(SSL_set_quic_tls_cbs, no_quic);
    DETOUR(SSL_CTX_add_custom_ext, add_extension);
}
