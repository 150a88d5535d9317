/* SPDX-License-Identifier: Apache-2.0 */
/* What the record ciphers and the ticket cipher share. */
#ifndef KEYWALL_OPENSSL_CIPHER_H
#define KEYWALL_OPENSSL_CIPHER_H

#include "sdk/openssl/provider/provider.h"

struct cipher_shape {
    unsigned mode;
    size_t key_size;
    size_t iv_size;
    size_t block_size;
};

/* Answers the parameters that are the same for every use of a cipher. */
int describe_cipher(const struct cipher_shape *shape, OSSL_PARAM params[]);
const OSSL_PARAM *list_cipher_params(void);

#endif
