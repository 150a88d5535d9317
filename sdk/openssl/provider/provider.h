/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The provider runs outside the domain, with the program's rights, and holds no secret: only
 * handles, public keys and stand-ins. The domain trusts nothing that it does.
 */
#ifndef KEYWALL_OPENSSL_PROVIDER_H
#define KEYWALL_OPENSSL_PROVIDER_H

#include "sdk/openssl/calls.h"

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <openssl/ssl.h>

#define PROVIDER_NAME "keywall"
/* The name of each operation on one of our keys, so that none is ever picked for another key. */
#define OPERATION_NAME "KEYWALL"
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* clang-format off */
#define DISPATCH(id, function) {OSSL_FUNC_##id, (void (*)(void))(function)}
#define DISPATCH_END {0, NULL}
/* clang-format on */

extern struct kw_tls_link *monitor;
extern OSSL_FUNC_BIO_read_ex_fn *core_read;
/* With session-keys, the provider that has ML-KEM and ML-DSA, from OpenSSL 3.5 on; or NULL. */
extern const OSSL_PROVIDER *post_quantum;

#define ORIGINAL(name) ((__typeof__(name) *)monitor->originals[KW_DETOUR_##name])
#define DETOUR(name, function) (monitor->detours[KW_DETOUR_##name] = (uintptr_t)(function))

/*
 * Adds the provider's keys to one of the program's library contexts, once. If it can't, it says so,
 * and ends any process but a helper.
 */
void activate(OSSL_LIB_CTX *library);
/* With session-keys, the library context that is libssl's alone. Only it has the stand-ins. */
OSSL_LIB_CTX *session_library(void);
bool is_ours(const OSSL_PROVIDER *provider);
/* The library context of what OpenSSL passes as the provider's own context. */
OSSL_LIB_CTX *library_of(void *provider);

/* Calls the domain. A failure also goes on OpenSSL's error queue. */
long ask(enum kw_tls_call call, void *request);
void close_handle(long handle);
const char *error_text(long error);

/* One line on standard error. "refuse" also puts it on OpenSSL's error queue, and returns 0. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
int refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The NID of a digest's name, or NID_undef. */
int digest_number(const char *name);
/* If the parameter is there, reads it. False only if it is of the wrong type. */
bool read_digest(const OSSL_PARAM params[], const char *name, int *digest);
bool read_bytes(const OSSL_PARAM params[], const char *name, struct kw_tls_bytes *bytes);
/* For an algorithm that keeps nothing between calls. */
void *new_stateless(void *provider);
void free_stateless(void *context);

void detour_files(void);
void detour_libcrypto(void);
void detour_libssl(void);
void detour_sessions(void);
/* How the domain finds a listed file from where the process is now. */
struct kw_tls_file file_named(const char *name);
/* False, with a line that says why, if this process must not have keys. */
bool may_hold_keys(const char *name);
/* Says so if the program is unlikely to make sense of the stub that it has just got. */
void check_reader(const char *name, const void *caller);
bool is_in_library(const void *code, const char *soname);
/* Refuses those of QUIC. */
bool accept_method(const SSL_METHOD *method);
/* Keeps a context to what the domain can protect. */
void restrict_sessions(SSL_CTX *context);

extern const OSSL_ALGORITHM decoders[], file_managers[], signatures[], key_ciphers[];
extern const OSSL_ALGORITHM key_exchanges[], key_encapsulations[];
/* These are only in session_library(). */
extern const OSSL_ALGORITHM session_managers[], exchanges[], encapsulations[];
extern const OSSL_ALGORITHM derivations[], macs[], ciphers[];
extern const OSSL_DISPATCH ticket_cipher[];

#define PROPERTIES "provider=" PROVIDER_NAME
#define NOT_OURS "provider!=" PROVIDER_NAME
/* clang-format off */
#define ALGORITHM(names, functions) {names, PROPERTIES, functions, NULL}
#define ALGORITHMS_END {NULL, NULL, NULL, NULL}
/* clang-format on */

#endif
