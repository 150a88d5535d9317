/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The library inside a tls-keys domain. It runs over a private copy of the system's libcrypto, and
 * its caller may be hostile: a request is copied before it is read, and every pointer in it goes
 * through one of the three functions below.
 */
#ifndef KEYWALL_OPENSSL_DOMAIN_H
#define KEYWALL_OPENSSL_DOMAIN_H

#include "sdk/abi/hook_calls.h"
#include "sdk/include/keywall.h"
#include "sdk/openssl/calls.h"

#include <openssl/evp.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_RSA 2048 /* In bytes: the largest modulus that libcrypto takes. */

/* Copies at most "room" bytes in, or fails. */
bool take(void *inside, size_t room, struct kw_tls_bytes outside);
/* Copies bytes out, and returns their number or an error. */
long give(struct kw_tls_room outside, const void *inside, size_t size);
/* For bulk data that is used in place. Nothing may depend on its staying the same. */
bool lies_outside(const void *data, size_t size);

enum object_type { FILE_KEY = 1, EXCHANGE_KEY, RECORD_CIPHER };

/* Returns a handle, or destroys the object and returns an error. */
long hand_out(void *object, enum object_type type, void (*destroy)(void *));
long hand_out_key(EVP_PKEY *key, enum object_type type);

extern struct kw_tls_rule rule;

/* A digest that TLS uses, or NULL. Never freed. */
const EVP_MD *digest_with_number(int number);

/* The type of a key for a file, or -1. */
int type_of(const EVP_PKEY *key);

/* Parses a private key's DER, in any plain form. Returns 0 or an error. */
long parse_key(const uint8_t *der, long size, EVP_PKEY **key);
long give_public_half(const EVP_PKEY *key, struct kw_tls_room room);

/*
 * Reads a whole file of at most KW_TLS_MAX_FILE, for kw_free. Returns its size or an error. After
 * KW_ANSWER_NOT_ALONE the monitor repeats the call in another thread, so pass that one on.
 */
long read_whole(const char *path, char **text);

/* One PEM block, or a whole file in DER. OpenSSL's allocator owns the parts. */
struct block {
    char *label;
    char *headers;
    uint8_t *der;
    long size;
};

/* Leaves a private key's block with the key's plain DER. Returns 0 or an error. */
long decrypt_block(struct block *block, struct kw_tls_bytes credential);

long start_stubs(const struct kw_grant *grant);
/* "der" is NULL for a key that can't be loaded. */
bool write_stub(BIO *output, bool as_pem, const char *path, uint8_t number, const uint8_t *der,
                long size);
/* Of the key that it stands for, within "der". NULL if that is no stub. */
const char *path_in_stub(const uint8_t *der, long size);
/* NULL if another secret wrapped it. */
EVP_PKEY *unwrap_key(struct kw_tls_bytes wrapped);

long read_file(const struct kw_tls_read_file *request);
long load_key(const struct kw_tls_load_key *request);
long sign(const struct kw_tls_sign *request);
long operate(const struct kw_tls_operate *request);

bool start_stand_ins(void);
bool start_schedules(void);
bool start_ciphers(void);

long generate(const struct kw_tls_generate *request);
long agree(const struct kw_tls_agree *request);
long encapsulate(const struct kw_tls_encapsulate *request);
long extract(const struct kw_tls_extract *request);
long expand(const struct kw_tls_expand *request);
long prf(const struct kw_tls_prf *request);
long mac(const struct kw_tls_mac *request);
long new_cipher(const struct kw_tls_new_cipher *request);
long record(const struct kw_tls_record *request);
long ticket(const struct kw_tls_ticket *request);

#endif
