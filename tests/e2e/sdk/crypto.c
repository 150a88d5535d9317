/* SPDX-License-Identifier: Apache-2.0 */
/* Debian's crypto libraries at work in a domain. Each check returns 0, or the line that failed. */
#include <errno.h>
#include <fcntl.h>
#include <keywall.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    if (!(condition))                                                                              \
    return __LINE__

static const unsigned char message[] = "a message";

#if defined(WITH_openssl)
#include <openssl/err.h>
#include <openssl/pem.h>

static int save(const char *path, const char *suffix, const void *bytes, long size)
{
    char name[1024];
    stpcpy(stpcpy(name, path), suffix);
    int file = open(name, O_WRONLY | O_CREAT, 0600);
    return write(file, bytes, (size_t)size) == size && close(file) == 0;
}

/* Writes PATH.sig, and a certificate as PATH.der. The domain's release frees everything. */
static long sign_with(const char *path, EVP_PKEY *key)
{
    unsigned char signature[512];
    unsigned char *der = NULL;
    size_t size = sizeof(signature);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    CHECK(key && context);
    const EVP_MD *digest = EVP_PKEY_is_a(key, "ED25519") ? NULL : EVP_sha256();
    CHECK(EVP_DigestSignInit(context, NULL, digest, NULL, key) == 1);
    CHECK(EVP_DigestSign(context, signature, &size, message, sizeof(message) - 1) == 1);
    CHECK(save(path, ".sig", signature, (long)size));

    X509 *certificate = X509_new();
    CHECK(certificate && X509_set_pubkey(certificate, key));
    CHECK(X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                     message, -1, -1, 0));
    CHECK(X509_set_issuer_name(certificate, X509_get_subject_name(certificate)));
    CHECK(X509_gmtime_adj(X509_getm_notBefore(certificate), -60));
    CHECK(X509_gmtime_adj(X509_getm_notAfter(certificate), 3600));
    CHECK(X509_sign(certificate, key, digest));
    long length = i2d_X509(certificate, &der);
    CHECK(length > 0 && save(path, ".der", der, length));
    return 0;
}

/* With the key in that file, or else a new one. A file that holds no key is an error in words. */
static long check(const char *path)
{
    char text[4096];
    if (strcmp(path, "by-stdio") == 0)
        return BIO_new_file("key.pem", "r") ? __LINE__ : -1;
    int file = open(path, O_RDONLY);
    if (file < 0)
        return sign_with(path, EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256"));
    int size = (int)read(file, text, sizeof(text));
    close(file);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(BIO_new_mem_buf(text, size), NULL, NULL, "password");
    if (key)
        return sign_with(path, key);
    ERR_error_string_n(ERR_get_error(), text, sizeof(text));
    CHECK(save(path, ".error", text, (long)strlen(text)));
    return 0;
}

#elif defined(WITH_sodium)
#include <sodium.h>

static long check(const char *mode)
{
    char hash[crypto_pwhash_STRBYTES];
    unsigned char box[sizeof(message) + crypto_box_SEALBYTES];
    unsigned char opened[sizeof(message)];
    unsigned char public_key[crypto_box_PUBLICKEYBYTES];
    /* This generator keeps its state in thread-local variables. */
    CHECK(randombytes_set_implementation(&randombytes_internal_implementation) == 0);
    CHECK(sodium_init() == 0);
    unsigned char *key = sodium_malloc(crypto_box_SECRETKEYBYTES);
    CHECK(key && kw_check_buffer(key, 1) == KW_ERROR_BUFFER);
    CHECK(sodium_mprotect_noaccess(key) == -1 && errno == ENOTSUP);
    CHECK(crypto_box_keypair(public_key, key) == 0 && !sodium_is_zero(key, 32));
    CHECK(crypto_box_seal(box, message, sizeof(message), public_key) == 0);
    CHECK(crypto_box_seal_open(opened, box, sizeof(box), public_key, key) == 0);
    CHECK(memcmp(opened, message, sizeof(message)) == 0);
    if (strcmp(mode, "underflow") == 0)
        key[-1] ^= 1;
    sodium_free(key);
    /* Each of these maps 256 KiB, so together they need munmap to free it. */
    CHECK(crypto_pwhash_str(hash, "right", 5, 1, 256 << 10) == 0);
    for (int i = 0; i < 10; i++)
        CHECK(crypto_pwhash_str_verify(hash, "right", 5) == 0);
    CHECK(crypto_pwhash_str_verify(hash, "wrong", 5) != 0);
    return 0;
}

#elif defined(WITH_nettle)
#include <nettle/eddsa.h>

static long check(const char *unused)
{
    uint8_t key[ED25519_KEY_SIZE];
    uint8_t public_key[ED25519_KEY_SIZE];
    uint8_t signature[ED25519_SIGNATURE_SIZE];
    (void)unused;
    CHECK(getentropy(key, sizeof(key)) == 0);
    ed25519_sha512_public_key(public_key, key);
    ed25519_sha512_sign(public_key, key, sizeof(message), message, signature);
    CHECK(ed25519_sha512_verify(public_key, sizeof(message), message, signature));
    CHECK(!ed25519_sha512_verify(public_key, sizeof(message) - 1, message, signature));
    return 0;
}

#elif defined(WITH_mbed)
#include <mbedtls/ctr_drbg.h>
#include <mbedtls/ecdsa.h>
#include <mbedtls/entropy.h>

static long check(const char *unused)
{
    static mbedtls_entropy_context entropy;
    static mbedtls_ctr_drbg_context random;
    static mbedtls_ecp_group group;
    static mbedtls_ecp_point point;
    static mbedtls_mpi key, r, s;
    (void)unused;
    mbedtls_entropy_init(&entropy);
    mbedtls_ctr_drbg_init(&random);
    mbedtls_ecp_group_init(&group);
    mbedtls_ecp_point_init(&point);
    mbedtls_mpi_init(&key);
    mbedtls_mpi_init(&r);
    mbedtls_mpi_init(&s);
    CHECK(mbedtls_ctr_drbg_seed(&random, mbedtls_entropy_func, &entropy, NULL, 0) == 0);
    CHECK(mbedtls_ecp_group_load(&group, MBEDTLS_ECP_DP_SECP256R1) == 0);
    CHECK(mbedtls_ecp_gen_keypair(&group, &key, &point, mbedtls_ctr_drbg_random, &random) == 0);
    CHECK(!mbedtls_ecdsa_sign(&group, &r, &s, &key, message, 8, mbedtls_ctr_drbg_random, &random));
    CHECK(mbedtls_ecdsa_verify(&group, message, 8, &point, &r, &s) == 0);
    CHECK(mbedtls_ecdsa_verify(&group, message + 1, 8, &point, &r, &s) != 0);
    return 0;
}
#endif

KW_ENTRY("a", long, keep_check, const char *argument)
{
    return check(argument);
}
