/* SPDX-License-Identifier: Apache-2.0 */
/* What OpenSSL holds of a key whose private half is in the domain. */
#ifndef KEYWALL_OPENSSL_KEY_H
#define KEYWALL_OPENSSL_KEY_H

#include "sdk/openssl/provider/provider.h"

#include <stdatomic.h>

struct group {
    int number; /* The NID, or KW_TLS_HYBRID. */
    enum kw_tls_key_type type;
    const char *name;
    const char *tls_name;
    unsigned tls_id;
    int bits;
    unsigned security_bits;
    size_t secret_size;
    size_t ciphertext_size; /* 0 unless the group is a hybrid. */
};

struct key {
    long handle;       /* 0 if there is no private half, as for a peer's key. */
    atomic_int others; /* How many owners it has beside the first. */
    /* A key from a file has these. So has a public key that is compared or agreed with one. */
    enum kw_tls_key_type type;
    OSSL_LIB_CTX *library;
    EVP_PKEY *public_half;
    struct key *origin; /* If it is a copy, the key that owns the handle. */
    atomic_bool has_refused_export;
    /* A key for one exchange has these. */
    const struct group *group;
    struct kw_tls_point point;
};

extern const char *const type_names[];

void free_key(struct key *key);

/* NULL if the domain has no such group. */
const struct group *group_with_id(unsigned tls_id);
int list_groups(OSSL_CALLBACK *callback, void *data);

/* The parts of a key manager that make keys for one exchange. */
void *begin_generation(enum kw_tls_key_type type, int selection, const OSSL_PARAM params[]);
OSSL_FUNC_keymgmt_gen_set_template_fn set_generation_template;
OSSL_FUNC_keymgmt_gen_set_params_fn set_generation_params;
OSSL_FUNC_keymgmt_gen_settable_params_fn generation_params;
OSSL_FUNC_keymgmt_gen_fn generate;

#endif
