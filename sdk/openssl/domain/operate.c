/* SPDX-License-Identifier: Apache-2.0 */
/* Every use of a file's key that needs its private half, as libcrypto itself does it. */
#include "sdk/openssl/domain/domain.h"

#include <errno.h>
#include <openssl/core_names.h>
#include <openssl/params.h>

#define MAX_OUTPUT (1U << 16)

struct job {
    EVP_PKEY *key;
    struct kw_tls_setting settings[KW_TLS_MAX_SETTINGS];
    OSSL_PARAM params[KW_TLS_MAX_SETTINGS + 1];
    /* A copy. Ed25519 reads its message twice, and a change in between would give the key away. */
    uint8_t *input;
    size_t input_size;
    uint8_t *output; /* NULL to ask for the size. */
    size_t output_size;
};

static bool take_settings(struct job *job, struct kw_tls_bytes settings)
{
    static const char *const names[] = {KW_TLS_SETTINGS(KW_TLS_SETTING_NAME)};
    if (!take(job->settings, sizeof(job->settings), settings))
        return false;
    for (size_t i = 0; i < settings.size / sizeof(*job->settings); i++) {
        struct kw_tls_setting *setting = &job->settings[i];
        /* The other types hold pointers. */
        bool is_value =
            setting->type == OSSL_PARAM_INTEGER || setting->type == OSSL_PARAM_UNSIGNED_INTEGER ||
            setting->type == OSSL_PARAM_UTF8_STRING || setting->type == OSSL_PARAM_OCTET_STRING;
        if (setting->name >= COUNT(names) || !is_value || setting->size >= sizeof(setting->value))
            return false;
        setting->value[setting->size] = '\0';
        job->params[i] = (OSSL_PARAM)OSSL_PARAM_DEFN(names[setting->name], setting->type,
                                                     setting->value, setting->size);
    }
    /* The premaster secret of an RSA key exchange would leave the domain. */
    return !rule.session_keys ||
           !OSSL_PARAM_locate(job->params, OSSL_ASYM_CIPHER_PARAM_TLS_CLIENT_VERSION);
}

static bool sign_message(struct job *job)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool done =
        context &&
        EVP_DigestSignInit_ex(context, NULL, NULL, NULL, NULL, job->key, job->params) > 0 &&
        EVP_DigestSign(context, job->output, &job->output_size, job->input, job->input_size) > 0;
    EVP_MD_CTX_free(context);
    return done;
}

/* The peer gets the key's own curve, and libcrypto checks that its point is in the right group. */
static bool derive(struct job *job, EVP_PKEY_CTX *context)
{
    EVP_PKEY *peer = EVP_PKEY_new();
    bool done = peer && EVP_PKEY_copy_parameters(peer, job->key) > 0 &&
                EVP_PKEY_set1_encoded_public_key(peer, job->input, job->input_size) > 0 &&
                EVP_PKEY_derive_init_ex(context, job->params) > 0 &&
                EVP_PKEY_derive_set_peer_ex(context, peer, 1) > 0 &&
                EVP_PKEY_derive(context, job->output, &job->output_size) > 0;
    EVP_PKEY_free(peer);
    return done;
}

static bool use_key(struct job *job, EVP_PKEY_CTX *context, enum kw_tls_use use)
{
    uint8_t *output = job->output;
    size_t *size = &job->output_size;
    switch (use) {
    case KW_TLS_USE_SIGN:
        return EVP_PKEY_sign_init_ex(context, job->params) > 0 &&
               EVP_PKEY_sign(context, output, size, job->input, job->input_size) > 0;
    case KW_TLS_USE_SIGN_MESSAGE:
        return sign_message(job);
    case KW_TLS_USE_DECRYPT:
        return EVP_PKEY_decrypt_init_ex(context, job->params) > 0 &&
               EVP_PKEY_decrypt(context, output, size, job->input, job->input_size) > 0;
    case KW_TLS_USE_DERIVE:
        return derive(job, context);
    case KW_TLS_USE_DECAPSULATE:
        return EVP_PKEY_decapsulate_init(context, job->params) > 0 &&
               EVP_PKEY_decapsulate(context, output, size, job->input, job->input_size) > 0;
    case KW_TLS_USE_CHECK:
        *size = 0;
        return EVP_PKEY_check(context) > 0;
    default:
        return false;
    }
}

static long run(struct job *job, const struct kw_tls_operate *request)
{
    job->input_size = request->input.size;
    job->output_size = request->output.size < MAX_OUTPUT ? request->output.size : MAX_OUTPUT;
    if (job->input_size > KW_TLS_MAX_INPUT)
        return -EMSGSIZE;
    job->input = kw_alloc(job->input_size + 1);
    /* Some of libcrypto's operations take the room on trust, and fill as much as they need. */
    size_t room = job->output_size + (size_t)EVP_PKEY_get_size(job->key) + EVP_MAX_MD_SIZE;
    job->output = request->output.data ? OPENSSL_zalloc(room) : NULL;
    if (!job->input || (request->output.data && !job->output))
        return -ENOMEM;
    if (!take(job->input, job->input_size, request->input) ||
        !take_settings(job, request->settings))
        return KW_TLS_BAD_REQUEST;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(NULL, job->key, NULL);
    bool done = context && use_key(job, context, request->use);
    EVP_PKEY_CTX_free(context);
    if (!done || job->output_size > MAX_OUTPUT || (job->output && job->output_size > room))
        return KW_TLS_FAILED;
    return job->output ? give(request->output, job->output, job->output_size)
                       : (long)job->output_size;
}

long operate(const struct kw_tls_operate *request)
{
    struct job job = {.key = kw_handle_get(request->key, FILE_KEY)};
    if (!job.key)
        return KW_TLS_BAD_REQUEST;
    long result = run(&job, request);
    OPENSSL_free(job.output);
    kw_free(job.input);
    kw_handle_put(request->key);
    return result;
}
