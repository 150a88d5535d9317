/* SPDX-License-Identifier: Apache-2.0 */
#include "jwt.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LIFETIME_SECONDS 3600
#define SUBJECT_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@._-"

unsigned char *jwt_load(const char *path)
{
    unsigned char seed[crypto_sign_SEEDBYTES + 1];
    unsigned char public_key[crypto_sign_PUBLICKEYBYTES];
    unsigned char *key = NULL;
    int file = sodium_init() < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    if (pread(file, seed, sizeof(seed), 0) == crypto_sign_SEEDBYTES)
        key = sodium_malloc(crypto_sign_SECRETKEYBYTES);
    close(file);
    if (key)
        crypto_sign_seed_keypair(public_key, key, seed);
    sodium_memzero(seed, sizeof(seed));
    return key;
}

/* Each writes text at "end", and returns the new end. */
static char *put_number(char *end, unsigned long number)
{
    size_t length = 1;
    for (unsigned long rest = number; rest >= 10; rest /= 10)
        length++;
    for (size_t i = length; i > 0; i--, number /= 10)
        end[i - 1] = (char)('0' + number % 10);
    return end + length;
}

static char *put_base64(char *end, const void *bytes, size_t size)
{
    const int variant = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
    sodium_bin2base64(end, sodium_base64_encoded_len(size, variant), bytes, size, variant);
    return end + strlen(end);
}

static void make_claims(char *claims, const char *subject)
{
    unsigned char id[12];
    randombytes_buf(id, sizeof(id));
    char *end = stpcpy(stpcpy(claims, "{\"sub\":\""), subject);
    end = put_base64(stpcpy(end, "\",\"jti\":\""), id, sizeof(id));
    end = put_number(stpcpy(end, "\",\"exp\":"), (unsigned long)time(NULL) + LIFETIME_SECONDS);
    stpcpy(end, "}");
}

long jwt_sign(const unsigned char *key, const char *subject, char token[TOKENS_TOKEN_SIZE])
{
    static const char header[] = "{\"alg\":\"EdDSA\",\"typ\":\"JWT\"}";
    char claims[TOKENS_SUBJECT_MAX + 80];
    unsigned char signature[crypto_sign_BYTES];
    size_t length = strspn(subject, SUBJECT_LETTERS);
    if (!length || length > TOKENS_SUBJECT_MAX || subject[length])
        return TOKENS_BAD_ARGUMENT;
    make_claims(claims, subject);
    char *end = put_base64(token, header, strlen(header));
    end = put_base64(stpcpy(end, "."), claims, strlen(claims));
    crypto_sign_detached(signature, NULL, (unsigned char *)token, (size_t)(end - token), key);
    return put_base64(stpcpy(end, "."), signature, sizeof(signature)) - token;
}
