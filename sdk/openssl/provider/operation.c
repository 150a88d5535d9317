/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/openssl/provider/operation.h"

#include <stdlib.h>
#include <string.h>

#define MAX_VALUE 256

#define DESCRIBE_utf8_string(name) OSSL_PARAM_utf8_string(name, NULL, 0)
#define DESCRIBE_octet_string(name) OSSL_PARAM_octet_string(name, NULL, 0)
#define DESCRIBE_uint(name) OSSL_PARAM_uint(name, NULL)
#define DESCRIBE_int(name) OSSL_PARAM_int(name, NULL)
#define DESCRIBE_size_t(name) OSSL_PARAM_size_t(name, NULL)
#define DESCRIBE(name, type) DESCRIBE_##type(name),

static const OSSL_PARAM known[] = {KW_TLS_SETTINGS(DESCRIBE) OSSL_PARAM_END};

const OSSL_PARAM *list_settings(void)
{
    return known;
}

/* Not calloc: libssl starts many signatures only to test a digest, and the settings are large. */
void *new_operation(void)
{
    struct operation *operation = malloc(sizeof(*operation));
    if (operation)
        memset(operation, 0, offsetof(struct operation, settings));
    return operation;
}

static void drop_twin(struct operation *operation)
{
    if (!operation->whole)
        EVP_PKEY_CTX_free(operation->twin);
    EVP_MD_CTX_free(operation->whole);
    operation->whole = NULL;
    operation->twin = NULL;
}

static void clear(struct operation *operation)
{
    drop_twin(operation);
    EVP_MD_CTX_free(operation->hash);
    EVP_PKEY_free(operation->peer);
    memset(operation, 0, offsetof(struct operation, settings));
}

void free_operation(struct operation *operation)
{
    if (operation)
        clear(operation);
    free(operation);
}

void *duplicate_operation(const struct operation *operation)
{
    struct operation *copy = new_operation();
    if (!copy)
        return NULL;
    copy->key = operation->key;
    copy->start = operation->start;
    copy->count = operation->count;
    memcpy(copy->settings, operation->settings, copy->count * sizeof(*copy->settings));
    if (operation->peer && EVP_PKEY_up_ref(operation->peer))
        copy->peer = operation->peer;
    if (!operation->hash)
        return copy;
    copy->hash = EVP_MD_CTX_new();
    if (copy->hash && EVP_MD_CTX_copy_ex(copy->hash, operation->hash))
        return copy;
    free_operation(copy);
    return NULL;
}

static OSSL_PARAM as_param(const struct kw_tls_setting *setting)
{
    return (OSSL_PARAM)OSSL_PARAM_DEFN(known[setting->name].key, setting->type,
                                       (void *)setting->value, setting->size);
}

OSSL_PARAM setting_named(const struct operation *operation, const char *name)
{
    for (size_t i = 0; i < operation->count; i++) {
        if (strcmp(known[operation->settings[i].name].key, name) == 0)
            return as_param(&operation->settings[i]);
    }
    return (OSSL_PARAM)OSSL_PARAM_END;
}

static bool keep(struct operation *operation, const OSSL_PARAM *param)
{
    const OSSL_PARAM *kind = OSSL_PARAM_locate_const(known, param->key);
    /* These only choose among the program's providers, and the domain has one. */
    if (!kind && (strstr(param->key, "properties") || strstr(param->key, "-props")))
        return true;
    bool is_text = param->data_type == OSSL_PARAM_UTF8_STRING && param->data;
    size_t size = is_text && !param->data_size ? strlen(param->data) : param->data_size;
    size_t at = 0;
    while (kind && at < operation->count && operation->settings[at].name != kind - known)
        at++;
    if (!kind || size > MAX_VALUE || at == KW_TLS_MAX_SETTINGS)
        return refuse("was refused the parameter \"%s\" for a key of domain \"%s\": %s", param->key,
                      monitor->rule.domain,
                      kind ? "it is too long, or one too many" : "the domain doesn't take it");
    struct kw_tls_setting *setting = &operation->settings[at];
    *setting = (struct kw_tls_setting){
        .name = (uint8_t)(kind - known), .type = (uint8_t)param->data_type, .size = (uint16_t)size};
    if (param->data)
        memcpy(setting->value, param->data, size);
    operation->count += at == operation->count;
    return true;
}

/* Since glibc 2.38 the plain name stands for a function that a Debian 12 image lacks. */
long strtol_of_c17(const char *text, char **end, int base) __asm__("strtol");

/* libcrypto would read this with strtol, which the domain lacks. */
static bool is_number_in_text(const OSSL_PARAM *param, int *number)
{
    const char *text = NULL;
    char *end = NULL;
    if (strcmp(param->key, OSSL_SIGNATURE_PARAM_PSS_SALTLEN) != 0 ||
        param->data_type != OSSL_PARAM_UTF8_STRING || !OSSL_PARAM_get_utf8_string_ptr(param, &text))
        return false;
    *number = (int)strtol_of_c17(text, &end, 10);
    return end != text;
}

int set_settings(struct operation *operation, const OSSL_PARAM params[])
{
    if (operation->twin && params && EVP_PKEY_CTX_set_params(operation->twin, params) <= 0)
        return 0;
    for (; params && params->key; params++) {
        int number = 0;
        OSSL_PARAM converted = OSSL_PARAM_int(params->key, &number);
        if (!keep(operation, is_number_in_text(params, &number) ? &converted : params))
            return 0;
    }
    return 1;
}

static bool start_twin(struct operation *operation)
{
    const struct key *key = operation->key;
    OSSL_PARAM params[KW_TLS_MAX_SETTINGS + 1] = {0};
    for (size_t i = 0; i < operation->count; i++)
        params[i] = as_param(&operation->settings[i]);
    if (!operation->start) {
        operation->whole = EVP_MD_CTX_new();
        return operation->whole &&
               EVP_DigestVerifyInit_ex(operation->whole, &operation->twin, NULL, key->library, NULL,
                                       key->public_half, params) > 0;
    }
    operation->twin = EVP_PKEY_CTX_new_from_pkey(key->library, key->public_half, NULL);
    return operation->twin && operation->start(operation->twin) > 0 &&
           (!operation->count || EVP_PKEY_CTX_set_params(operation->twin, params) > 0);
}

EVP_PKEY_CTX *twin_of(struct operation *operation)
{
    if (operation->twin || start_twin(operation))
        return operation->twin;
    drop_twin(operation);
    return NULL;
}

int get_settings(struct operation *operation, OSSL_PARAM params[])
{
    return twin_of(operation) && EVP_PKEY_CTX_get_params(operation->twin, params) > 0;
}

int begin_operation(struct operation *operation, const struct key *key, twin_start *start,
                    const OSSL_PARAM params[])
{
    key = key ? key : operation->key;
    clear(operation);
    operation->key = key;
    operation->start = start;
    return key && key->public_half && set_settings(operation, params);
}

int ask_domain(struct operation *operation, enum kw_tls_use use, uint8_t *output, size_t *size,
               size_t room, struct kw_tls_bytes input)
{
    struct kw_tls_operate request = {
        .key = operation->key->handle,
        .use = use,
        .settings = {operation->settings, operation->count * sizeof(*operation->settings)},
        .input = input,
        .output = {output, output ? room : 0},
    };
    long result = ask(KW_TLS_OPERATE, &request);
    if (result >= 0)
        *size = (size_t)result;
    /* A client can make a decryption fail at will, and OpenSSL's own error says enough there. */
    else if (use == KW_TLS_USE_SIGN || use == KW_TLS_USE_SIGN_MESSAGE || result != KW_TLS_FAILED)
        say("can't use a key of domain \"%s\": %s", monitor->rule.domain, error_text(result));
    return result >= 0;
}
