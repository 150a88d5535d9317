/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Everything that the provider can ask of the domain. Each call takes one request, and returns a
 * size or a handle, or else a negative errno or kw_tls_error. None returns a private key; for
 * session secrets, see Limits in docs/tls.md.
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
    KW_TLS_DECRYPT,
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
    KW_TLS_NOT_PEM,
    KW_TLS_ENCRYPTED,
    KW_TLS_DAMAGED,
    KW_TLS_UNKNOWN_TYPE,
};

/* Handles use all 64 bits, so the sign alone doesn't tell. */
static inline bool kw_tls_failed(long result)
{
    return result < 0 && result >= KW_TLS_BAD_REQUEST;
}

#define KW_TLS_MAX_PATH 4096
#define KW_TLS_MAX_FILE (1U << 20)
#define KW_TLS_MAX_PUBLIC_KEY 2592 /* ML-DSA-87. */
#define KW_TLS_MAX_POINT 1665      /* Either side's share of SecP384r1MLKEM1024. */
#define KW_TLS_MAX_SECRET 80       /* Their result. */
#define KW_TLS_MAX_MESSAGE (1U << 17)
#define KW_TLS_NONCE_SIZE 12
#define KW_TLS_TAG_SIZE 16
#define KW_TLS_MAX_HEADER 13
#define KW_TLS_BLOCK_SIZE 16

/*
 * A stub takes a private key's place in the text that the program reads. OpenSSL 3.5 picks the
 * decoders and the key manager by a key's OID, so the stub is PKCS#8 with the real key's. Its octet
 * string holds a mark, the key's number within the file in one byte, and the path. The mark is too
 * long for that to pass as a seed.
 */
#define KW_TLS_STUB_MARK "keywall key stub: the key stays in its domain"
#define KW_TLS_STUB_HEADER (sizeof(KW_TLS_STUB_MARK) + 1)

/* Those of a file's keys come first. From Ed25519 on, such a key signs whole messages. */
enum kw_tls_key_type {
    KW_TLS_RSA,
    KW_TLS_EC,
    KW_TLS_ED25519,
    KW_TLS_ML_DSA_44,
    KW_TLS_ML_DSA_65,
    KW_TLS_ML_DSA_87,
    KW_TLS_X25519,
    KW_TLS_X448,
    KW_TLS_X25519_ML_KEM,
    KW_TLS_P256_ML_KEM,
    KW_TLS_P384_ML_KEM,
};
#define KW_TLS_FILE_KEY_NAMES "RSA", "EC", "ED25519", "ML-DSA-44", "ML-DSA-65", "ML-DSA-87"
#define KW_TLS_FILE_KEY_OIDS                                                                       \
    "1.2.840.113549.1.1.1", "1.2.840.10045.2.1", "1.3.101.112", "2.16.840.1.101.3.4.3.17",         \
        "2.16.840.1.101.3.4.3.18", "2.16.840.1.101.3.4.3.19"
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

/* Gives the file's public PEM blocks, with a stub for each private key. */
struct kw_tls_read_file {
    struct kw_tls_bytes path;
    struct kw_tls_room text;
};

struct kw_tls_public_key {
    uint32_t type; /* enum kw_tls_key_type */
    uint32_t size;
    uint8_t bytes[KW_TLS_MAX_PUBLIC_KEY]; /* SubjectPublicKeyInfo for RSA and EC, or else raw. */
};

/* Returns a handle. */
struct kw_tls_load_key {
    struct kw_tls_bytes path;
    uint32_t number;
    struct kw_tls_room public_key; /* A struct kw_tls_public_key. */
};

/* Digests and groups go by OpenSSL's NIDs. */
struct kw_tls_sign {
    long key;
    int digest;
    int pss; /* With MGF1 over the same digest. */
    int salt_size;
    struct kw_tls_bytes input; /* The digest's value, or the whole message. */
    struct kw_tls_room signature;
};

/* RSA key exchange. Bad padding gives random bytes, as TLS requires, and never an error. */
struct kw_tls_decrypt {
    long key;
    unsigned client_version;
    unsigned negotiated_version;
    struct kw_tls_bytes input;
    struct kw_tls_room premaster;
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
