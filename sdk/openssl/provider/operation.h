/* SPDX-License-Identifier: Apache-2.0 */
/*
 * One use of a file's key. What needs the private half goes to the domain, with the settings that
 * the program has made. All else is done by another provider, in a twin operation on the public
 * half.
 */
#ifndef KEYWALL_OPENSSL_OPERATION_H
#define KEYWALL_OPENSSL_OPERATION_H

#include "sdk/openssl/provider/key.h"

struct operation;

/* Starts the twin, as EVP_PKEY_verify_init does. */
typedef int twin_start(EVP_PKEY_CTX *twin);

struct operation {
    const struct key *key; /* OpenSSL keeps it for as long as the operation. */
    twin_start *start;
    EVP_PKEY_CTX *twin; /* Made at first use. */
    EVP_MD_CTX *whole;  /* Owns the twin, for a key that signs whole messages. */
    EVP_MD_CTX *hash;   /* Of the message so far, for any other key. */
    EVP_PKEY *peer;
    size_t count;
    struct kw_tls_setting settings[KW_TLS_MAX_SETTINGS];
};

void *new_operation(void);
void free_operation(struct operation *operation);
void *duplicate_operation(const struct operation *operation);

/* With no key, the last one stays. With no "start", the twin verifies whole messages. */
int begin_operation(struct operation *operation, const struct key *key, twin_start *start,
                    const OSSL_PARAM params[]);
int set_settings(struct operation *operation, const OSSL_PARAM params[]);
int get_settings(struct operation *operation, OSSL_PARAM params[]);
const OSSL_PARAM *list_settings(void);
/* The setting as a parameter, whose key is NULL if the program hasn't made it. */
OSSL_PARAM setting_named(const struct operation *operation, const char *name);

/* NULL on failure. */
EVP_PKEY_CTX *twin_of(struct operation *operation);
/* As OpenSSL's own functions: with no output, it gives only the size. */
int ask_domain(struct operation *operation, enum kw_tls_use use, uint8_t *output, size_t *size,
               size_t room, struct kw_tls_bytes input);

#define OPERATION_FUNCTIONS(kind)                                                                  \
    DISPATCH(kind##_NEWCTX, new_operation), DISPATCH(kind##_FREECTX, free_operation),              \
        DISPATCH(kind##_DUPCTX, duplicate_operation),                                              \
        DISPATCH(kind##_SET_CTX_PARAMS, set_settings),                                             \
        DISPATCH(kind##_SETTABLE_CTX_PARAMS, list_settings),                                       \
        DISPATCH(kind##_GET_CTX_PARAMS, get_settings),                                             \
        DISPATCH(kind##_GETTABLE_CTX_PARAMS, list_settings)

#endif
