/* SPDX-License-Identifier: Apache-2.0 */
/* What OpenSSL holds of a key whose private half is in the domain. */
#ifndef KEYWALL_OPENSSL_KEY_H
#define KEYWALL_OPENSSL_KEY_H

#include "sdk/openssl/provider/provider.h"

/* "key_managers" starts with this many types that serve only for key exchange. */
#define EXCHANGE_ONLY_TYPES 5

#define RSA_NAMES "RSA:rsaEncryption:1.2.840.113549.1.1.1"
#define EC_NAMES "EC:id-ecPublicKey:1.2.840.10045.2.1"
#define ED25519_NAMES "ED25519:1.3.101.112"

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
    long handle; /* 0 if there is no private half, as for a peer's key. */
    /* A key from a file has these, */
    enum kw_tls_key_type type;
    EVP_PKEY *public_half;
    /* and a key for one exchange has these. */
    const struct group *group;
    struct kw_tls_point point;
};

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
