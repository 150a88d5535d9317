/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Everything that the provider can ask of the domain. Each call takes one request, and returns a
 * size or a handle, or else a negative errno or kw_tls_error. None returns a private key; for
 * session secrets, see Limits in docs/tls.md.
 *
 * A stub carries its key, encrypted under a secret that only domains hold. So the key still loads
 * in a chroot or without root, and in another of the service's programs, if both started as root
 * and so could read that secret. Otherwise the second reads the key's file again.
 *
 * A stand-in is a secret that the domain has encrypted, to the same length, under a random key of
 * its own. libssl passes it on as if it were the secret, so the domain keeps nothing for a finished
 * connection, and forked workers understand one another's sessions. Only libssl's library context
 * has the algorithms that take stand-ins.
 */
#ifndef KEYWALL_OPENSSL_CALLS_H
#define KEYWALL_OPENSSL_CALLS_H

#include "sdk/abi/tls.h"

#include <stddef.h>

enum kw_tls_call {
    KW_TLS_READ_FILE,
    KW_TLS_LOAD_KEY,
    KW_TLS_CLOSE, /* Takes the handle itself. */
    KW_TLS_SIGN,
    KW_TLS_OPERATE,
    /* The rest need session-keys. */
    KW_TLS_GENERATE,
    KW_TLS_AGREE,
    KW_TLS_EXTRACT,
    KW_TLS_EXPAND,
    KW_TLS_PRF,
    KW_TLS_MAC,
    KW_TLS_NEW_CIPHER,
    KW_TLS_RECORD,
    KW_TLS_TICKET,
    KW_TLS_ENCAPSULATE,
};

enum kw_tls_error {
    KW_TLS_BAD_REQUEST = -5000,
    KW_TLS_FAILED,
    KW_TLS_NOT_LISTED,
    KW_TLS_NO_KEY,
    KW_TLS_ENCRYPTED,
    KW_TLS_DAMAGED,
    KW_TLS_UNKNOWN_TYPE,
    KW_TLS_NO_PASSPHRASE,
    KW_TLS_WRONG_PASSPHRASE,
    KW_TLS_OPENSSH,
    KW_TLS_PKCS12,
    KW_TLS_OWN_STUB,
};

/* Handles use all 64 bits, so the sign alone doesn't tell. */
static inline bool kw_tls_failed(long result)
{
    return result < 0 && result >= KW_TLS_BAD_REQUEST;
}

#define KW_TLS_MAX_PUBLIC_KEY 4096
#define KW_TLS_MAX_WRAPPED 16384 /* RSA with 16,384 bits takes 9 KiB. */
#define KW_TLS_MAX_INPUT (64U << 20)
#define KW_TLS_MAX_POINT 1665 /* Either side's share of SecP384r1MLKEM1024. */
#define KW_TLS_MAX_SECRET 80  /* Their result. */
#define KW_TLS_MAX_MESSAGE (1U << 17)
#define KW_TLS_NONCE_SIZE 12
#define KW_TLS_TAG_SIZE 16
#define KW_TLS_MAX_HEADER 13
#define KW_TLS_BLOCK_SIZE 16

/*
 * A stub takes a private key's place in the text that the program reads. OpenSSL 3.5 picks the
 * decoders and the key manager by a key's OID, so the stub is PKCS#8 with the real key's. Its octet
 * string holds a mark, the key's number within the file in one byte, the path with its NUL, and the
 * key as the domain has wrapped it. The mark is too long for that to pass as a seed.
 */
#define KW_TLS_STUB_MARK "keywall key stub: the key stays in its domain"
#define KW_TLS_OWN_STUB_TEXT                                                                       \
    "a program of the service has written the key's stub over it; restore or renew the key"
#define KW_TLS_STUB_HEADER (sizeof(KW_TLS_STUB_MARK) + 1)
#define KW_TLS_MAX_STUB (KW_TLS_STUB_HEADER + KW_TLS_MAX_PATH + KW_TLS_MAX_WRAPPED)

/*
 * The types of a file's keys, as X(symbol, OpenSSL's name, OID). From Ed25519 on, a public key is
 * plain bytes, and a signature covers the whole message. Finite-field DH is missing because a
 * caller could learn such a key from the results for small subgroups.
 */
#define KW_TLS_NIST "2.16.840.1.101.3.4."
#define KW_TLS_FILE_KEY_TYPES(X)                                                                   \
    X(RSA, "RSA", "1.2.840.113549.1.1.1")                                                          \
    X(EC, "EC", "1.2.840.10045.2.1")                                                               \
    X(RSA_PSS, "RSA-PSS", "1.2.840.113549.1.1.10")                                                 \
    X(DSA, "DSA", "1.2.840.10040.4.1")                                                             \
    X(ED25519, "ED25519", "1.3.101.112")                                                           \
    X(ED448, "ED448", "1.3.101.113")                                                               \
    X(X25519, "X25519", "1.3.101.110")                                                             \
    X(X448, "X448", "1.3.101.111")                                                                 \
    X(ML_DSA_44, "ML-DSA-44", KW_TLS_NIST "3.17")                                                  \
    X(ML_DSA_65, "ML-DSA-65", KW_TLS_NIST "3.18")                                                  \
    X(ML_DSA_87, "ML-DSA-87", KW_TLS_NIST "3.19")                                                  \
    X(ML_KEM_512, "ML-KEM-512", KW_TLS_NIST "4.1")                                                 \
    X(ML_KEM_768, "ML-KEM-768", KW_TLS_NIST "4.2")                                                 \
    X(ML_KEM_1024, "ML-KEM-1024", KW_TLS_NIST "4.3")

#define KW_TLS_TYPE_NUMBER(symbol, name, oid) KW_TLS_##symbol,
#define KW_TLS_TYPE_NAME(symbol, name, oid) name,
#define KW_TLS_TYPE_OID(symbol, name, oid) (oid),

/* The last three serve only for one key exchange. */
enum kw_tls_key_type {
    KW_TLS_FILE_KEY_TYPES(KW_TLS_TYPE_NUMBER) KW_TLS_X25519_ML_KEM,
    KW_TLS_P256_ML_KEM,
    KW_TLS_P384_ML_KEM,
};
#define KW_TLS_HYBRID_NAMES "X25519MLKEM768", "SecP256r1MLKEM768", "SecP384r1MLKEM1024"
/* A hybrid group has no NID, so it goes by this number. */
#define KW_TLS_HYBRID(type) (-(int)(type))

enum kw_tls_cipher { KW_TLS_AES_128_GCM, KW_TLS_AES_256_GCM, KW_TLS_CHACHA20_POLY1305 };

struct kw_tls_bytes {
    const void *data;
    size_t size;
};

struct kw_tls_room {
    void *data;
    size_t size;
};

struct kw_tls_file {
    struct kw_tls_bytes path;       /* As the policy lists it. */
    size_t above_root;              /* The bytes of it that a chroot has cut off. */
    struct kw_tls_bytes passphrase; /* The path of a credential's file. */
};

/* Gives the file's public PEM blocks with a stub for each private key, or one stub in DER. */
struct kw_tls_read_file {
    struct kw_tls_file file;
    struct kw_tls_room text;
};

struct kw_tls_public_key {
    uint32_t type; /* enum kw_tls_key_type */
    uint32_t size;
    uint8_t bytes[KW_TLS_MAX_PUBLIC_KEY]; /* SubjectPublicKeyInfo, or plain bytes. */
};

/* Returns a handle. The file is read only if the domain can't unwrap the key. */
struct kw_tls_load_key {
    struct kw_tls_file file;
    uint32_t number;
    struct kw_tls_bytes wrapped;
    struct kw_tls_room public_key; /* A struct kw_tls_public_key. */
};

/* The signatures of a usual handshake, by RSA or ECDSA. Digests and groups go by their NIDs. */
struct kw_tls_sign {
    long key;
    int digest;
    int pss; /* With MGF1 over the same digest. */
    int salt_size;
    struct kw_tls_bytes input; /* The digest's value. */
    struct kw_tls_room signature;
};

/*
 * The parameters that an operation may have, as X(OpenSSL's name, type). Some of OpenSSL's others,
 * such as those that fix a signature's nonce, would give the key away.
 */
#define KW_TLS_SETTINGS(X)                                                                         \
    X("digest", utf8_string)                                                                       \
    X("pad-mode", utf8_string)                                                                     \
    X("saltlen", utf8_string)                                                                      \
    X("mgf1-digest", utf8_string)                                                                  \
    X("oaep-label", octet_string)                                                                  \
    X("implicit-rejection", uint)                                                                  \
    X("tls-client-version", uint)                                                                  \
    X("tls-negotiated-version", uint)                                                              \
    X("context-string", octet_string)                                                              \
    X("instance", utf8_string)                                                                     \
    X("nonce-type", uint)                                                                          \
    X("deterministic", int)                                                                        \
    X("ecdh-cofactor-mode", int)                                                                   \
    X("kdf-type", utf8_string)                                                                     \
    X("kdf-digest", utf8_string)                                                                   \
    X("kdf-outlen", size_t)                                                                        \
    X("kdf-ukm", octet_string)                                                                     \
    X("operation", utf8_string)
#define KW_TLS_SETTING_NAME(name, type) name,
#define KW_TLS_MAX_SETTINGS 8

struct kw_tls_setting {
    uint8_t name; /* Its place in the list above. */
    uint8_t type; /* As in an OSSL_PARAM. */
    uint16_t size;
    uint8_t value[256 + 8] __attribute__((aligned(8))); /* At most 256 bytes, and then zeros. */
};

enum kw_tls_use {
    KW_TLS_USE_SIGN, /* A digest's value. */
    KW_TLS_USE_SIGN_MESSAGE,
    KW_TLS_USE_DECRYPT,
    KW_TLS_USE_DERIVE, /* The input is the peer's encoded public key. */
    KW_TLS_USE_DECAPSULATE,
    KW_TLS_USE_CHECK,
};

/* Any use of a file's key. With no output, it gives only the most that the result can take. */
struct kw_tls_operate {
    long key;
    uint32_t use;                 /* enum kw_tls_use */
    struct kw_tls_bytes settings; /* An array of struct kw_tls_setting. */
    struct kw_tls_bytes input;
    struct kw_tls_room output;
};

struct kw_tls_point {
    uint32_t size;
    uint8_t bytes[KW_TLS_MAX_POINT];
};

/* Makes a key for one exchange, and returns a handle. */
struct kw_tls_generate {
    int group;
    struct kw_tls_room point; /* A struct kw_tls_point. */
};

/* From here on, each secret or key, going in or coming out, is a stand-in of the same size. */
struct kw_tls_agree {
    long key;
    struct kw_tls_bytes peer; /* A point, or in a hybrid group the server's ciphertext. */
    struct kw_tls_room secret;
};

/* The server's side of a hybrid group. */
struct kw_tls_encapsulate {
    int group;
    struct kw_tls_bytes peer;
    struct kw_tls_room ciphertext;
    struct kw_tls_room secret;
};

/* TLS 1.3. Either input may be empty. */
struct kw_tls_extract {
    int digest;
    struct kw_tls_bytes previous;
    struct kw_tls_bytes input;
    struct kw_tls_room secret;
};

/* TLS 1.3. Fills the output. IVs and exported values come out as they are. */
struct kw_tls_expand {
    int digest;
    struct kw_tls_bytes secret;
    struct kw_tls_bytes label;
    struct kw_tls_bytes context;
    struct kw_tls_room output;
};

/* TLS 1.2. Fills the output. IVs, Finished and exported values come out as they are. */
struct kw_tls_prf {
    int digest;
    struct kw_tls_bytes secret;
    struct kw_tls_bytes seed; /* Starts with the label. */
    struct kw_tls_room output;
};

/* HMAC, for Finished, binders and tickets. */
struct kw_tls_mac {
    int digest;
    struct kw_tls_bytes key;
    struct kw_tls_bytes input;
    struct kw_tls_room output;
};

/* Returns a handle. */
struct kw_tls_new_cipher {
    uint32_t cipher; /* enum kw_tls_cipher */
    uint32_t encrypt;
    struct kw_tls_bytes key;
};

/* Seals or opens one record. */
struct kw_tls_record {
    long cipher;
    uint8_t nonce[KW_TLS_NONCE_SIZE];
    uint8_t header[KW_TLS_MAX_HEADER];
    uint8_t header_size;
    struct kw_tls_bytes input;
    void *output; /* As large as the input. */
    void *tag;
};

/* AES-256-CBC over whole blocks. */
struct kw_tls_ticket {
    uint32_t encrypt;
    uint8_t key[32];
    uint8_t iv[KW_TLS_BLOCK_SIZE];
    struct kw_tls_bytes input;
    void *output; /* As large as the input. */
};

#endif
