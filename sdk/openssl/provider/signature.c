/* SPDX-License-Identifier: Apache-2.0 */
/* Signatures. The message is hashed out here, so that each takes one gate call. */
#include "sdk/openssl/provider/operation.h"

#include <openssl/rsa.h>
#include <string.h>

static bool signs_whole_messages(const struct key *key)
{
    return key->type >= KW_TLS_ED25519;
}

/* Only the usual keys do without the twin's check of each setting, which costs a handshake time. */
static int checked(struct operation *operation)
{
    return operation->key->type <= KW_TLS_EC || twin_of(operation);
}

static int begin(struct operation *operation, const struct key *key, const OSSL_PARAM params[])
{
    return begin_operation(operation, key, EVP_PKEY_verify_init, params) && checked(operation);
}

static int begin_recovery(struct operation *operation, const struct key *key,
                          const OSSL_PARAM params[])
{
    return begin_operation(operation, key, EVP_PKEY_verify_recover_init, params) &&
           twin_of(operation);
}

static int begin_message(struct operation *operation, const char *digest, const struct key *key,
                         const OSSL_PARAM params[])
{
    key = key ? key : operation->key;
    bool has_digest = digest && *digest;
    if (!key || (has_digest && signs_whole_messages(key)))
        return 0;
    const OSSL_PARAM choice[] = {
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, (char *)digest, 0), OSSL_PARAM_END};
    return begin_operation(operation, key, signs_whole_messages(key) ? NULL : EVP_PKEY_verify_init,
                           has_digest ? choice : NULL) &&
           set_settings(operation, params) && checked(operation);
}

/* OpenSSL passes these settings as numbers or as words, depending on who set them. */
static bool is_set_to(OSSL_PARAM setting, int number, const char *word)
{
    int value = 0;
    if (setting.key && setting.data_type == OSSL_PARAM_UTF8_STRING)
        return strcmp(setting.data, word) == 0;
    return setting.key && OSSL_PARAM_get_int(&setting, &value) && value == number;
}

/* Whether it is a signature as in a usual handshake, which the domain has a short way for. */
static bool is_usual(const struct operation *operation, struct kw_tls_sign *request)
{
    OSSL_PARAM digest = setting_named(operation, OSSL_SIGNATURE_PARAM_DIGEST);
    if (operation->key->type > KW_TLS_EC || digest.data_type != OSSL_PARAM_UTF8_STRING)
        return false;
    request->digest = digest_number(digest.data);
    request->salt_size = RSA_PSS_SALTLEN_DIGEST;
    request->pss = operation->count == 3 &&
                   is_set_to(setting_named(operation, OSSL_SIGNATURE_PARAM_PAD_MODE),
                             RSA_PKCS1_PSS_PADDING, OSSL_PKEY_RSA_PAD_MODE_PSS) &&
                   is_set_to(setting_named(operation, OSSL_SIGNATURE_PARAM_PSS_SALTLEN),
                             RSA_PSS_SALTLEN_DIGEST, OSSL_PKEY_RSA_PSS_SALT_LEN_DIGEST);
    size_t size = request->digest == NID_sha256   ? 32
                  : request->digest == NID_sha384 ? 48
                  : request->digest == NID_sha512 ? 64
                                                  : 0;
    return size && request->input.size == size && (operation->count == 1 || request->pss);
}

static int sign(struct operation *operation, uint8_t *signature, size_t *size, size_t room,
                const uint8_t *input, size_t input_size)
{
    struct kw_tls_sign request = {.key = operation->key->handle,
                                  .input = {input, input_size},
                                  .signature = {signature, room}};
    if (signature && !is_usual(operation, &request))
        return ask_domain(operation, operation->start ? KW_TLS_USE_SIGN : KW_TLS_USE_SIGN_MESSAGE,
                          signature, size, room, request.input);
    long result =
        signature ? ask(KW_TLS_SIGN, &request) : EVP_PKEY_get_size(operation->key->public_half);
    if (result > 0)
        *size = (size_t)result;
    return result > 0;
}

static int verify(struct operation *operation, const uint8_t *signature, size_t size,
                  const uint8_t *input, size_t input_size)
{
    if (!twin_of(operation))
        return 0;
    return operation->whole ? EVP_DigestVerify(operation->whole, signature, size, input, input_size)
                            : EVP_PKEY_verify(operation->twin, signature, size, input, input_size);
}

static int recover(struct operation *operation, uint8_t *output, size_t *size, size_t room,
                   const uint8_t *signature, size_t signature_size)
{
    *size = room;
    return twin_of(operation) &&
           EVP_PKEY_verify_recover(operation->twin, output, size, signature, signature_size) > 0;
}

static int add(struct operation *operation, const uint8_t *data, size_t size)
{
    if (!operation->hash) {
        OSSL_PARAM name = setting_named(operation, OSSL_SIGNATURE_PARAM_DIGEST);
        EVP_MD *digest = name.key ? EVP_MD_fetch(operation->key->library, name.data, NULL) : NULL;
        operation->hash = EVP_MD_CTX_new();
        bool ready = digest && operation->hash && EVP_DigestInit_ex2(operation->hash, digest, NULL);
        EVP_MD_free(digest);
        if (!ready)
            return 0;
    }
    return EVP_DigestUpdate(operation->hash, data, size);
}

/* Returns the size of the digest's value, or 0. */
static unsigned finish_hash(struct operation *operation, uint8_t value[EVP_MAX_MD_SIZE])
{
    unsigned size = 0;
    return add(operation, NULL, 0) && EVP_DigestFinal_ex(operation->hash, value, &size) ? size : 0;
}

static int finish_signing(struct operation *operation, uint8_t *signature, size_t *size,
                          size_t room)
{
    uint8_t value[EVP_MAX_MD_SIZE];
    unsigned value_size = signature ? finish_hash(operation, value) : 0;
    return (value_size || !signature) && sign(operation, signature, size, room, value, value_size);
}

static int finish_verifying(struct operation *operation, const uint8_t *signature, size_t size)
{
    uint8_t value[EVP_MAX_MD_SIZE];
    unsigned value_size = finish_hash(operation, value);
    return value_size ? verify(operation, signature, size, value, value_size) : 0;
}

static int sign_message(struct operation *operation, uint8_t *signature, size_t *size, size_t room,
                        const uint8_t *message, size_t message_size)
{
    if (!signature || signs_whole_messages(operation->key))
        return sign(operation, signature, size, room, message, message_size);
    return add(operation, message, message_size) &&
           finish_signing(operation, signature, size, room);
}

static int verify_message(struct operation *operation, const uint8_t *signature, size_t size,
                          const uint8_t *message, size_t message_size)
{
    if (signs_whole_messages(operation->key))
        return verify(operation, signature, size, message, message_size);
    return add(operation, message, message_size) ? finish_verifying(operation, signature, size) : 0;
}

static const OSSL_DISPATCH functions[] = {
    OPERATION_FUNCTIONS(SIGNATURE),
    DISPATCH(SIGNATURE_SIGN_INIT, begin),
    DISPATCH(SIGNATURE_SIGN, sign),
    DISPATCH(SIGNATURE_VERIFY_INIT, begin),
    DISPATCH(SIGNATURE_VERIFY, verify),
    DISPATCH(SIGNATURE_VERIFY_RECOVER_INIT, begin_recovery),
    DISPATCH(SIGNATURE_VERIFY_RECOVER, recover),
    DISPATCH(SIGNATURE_DIGEST_SIGN_INIT, begin_message),
    DISPATCH(SIGNATURE_DIGEST_SIGN_UPDATE, add),
    DISPATCH(SIGNATURE_DIGEST_SIGN_FINAL, finish_signing),
    DISPATCH(SIGNATURE_DIGEST_SIGN, sign_message),
    DISPATCH(SIGNATURE_DIGEST_VERIFY_INIT, begin_message),
    DISPATCH(SIGNATURE_DIGEST_VERIFY_UPDATE, add),
    DISPATCH(SIGNATURE_DIGEST_VERIFY_FINAL, finish_verifying),
    DISPATCH(SIGNATURE_DIGEST_VERIFY, verify_message),
    DISPATCH_END,
};

const OSSL_ALGORITHM signatures[] = {ALGORITHM(OPERATION_NAME, functions), ALGORITHMS_END};
