/* SPDX-License-Identifier: Apache-2.0 */
/* Calls to the domain, messages, and OpenSSL's parameters. */
#include "sdk/abi/hook_calls.h"
#include "sdk/openssl/provider/provider.h"

#include <errno.h>
#include <openssl/err.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LINE_SIZE 1024

const char *error_text(long error)
{
    switch (error) {
    case KW_TLS_BAD_REQUEST:
        return "the domain refused the request";
    case KW_TLS_FAILED:
        return "the operation failed in the domain";
    case KW_TLS_NOT_LISTED:
        return "tls-keys doesn't list it";
    case KW_TLS_NO_KEY:
        return "it holds no key or certificate in PEM, and no key in DER; narrow tls-keys";
    case KW_TLS_ENCRYPTED:
        return "it is encrypted; give the domain a passphrase-file";
    case KW_TLS_NO_PASSPHRASE:
        return "it is encrypted, and the domain can't read its passphrase-file";
    case KW_TLS_WRONG_PASSPHRASE:
        return "it is encrypted, and no line of the passphrase-file opens it";
    case KW_TLS_DAMAGED:
        return "it is damaged, or in a form that OpenSSL's default provider doesn't read";
    case KW_TLS_UNKNOWN_TYPE:
        return "its type is none of RSA, RSA-PSS, EC, DSA, Ed25519, Ed448, X25519, X448, ML-DSA "
               "and ML-KEM";
    case KW_TLS_OPENSSH:
        return "it is an OpenSSH key, which tls-keys doesn't cover";
    case KW_TLS_PKCS12:
        return "it is a PKCS#12 bundle; convert it with \"openssl pkcs12 -nodes\"";
    case KW_TLS_OWN_STUB:
        return KW_TLS_OWN_STUB_TEXT;
    case -KW_ANSWER_NOT_ALONE:
        return "that takes a thread with descriptors of its own, and none could be started";
    default:
        return strerror((int)-error);
    }
}

long ask(enum kw_tls_call call, void *request)
{
    long result = monitor->enter(call, request);
    if (kw_tls_failed(result))
        ERR_raise_data(ERR_LIB_PROV, ERR_R_OPERATION_FAIL, "keywall: %s", error_text(result));
    return result;
}

void close_handle(long handle)
{
    if (handle && !kw_tls_failed(handle))
        monitor->enter(KW_TLS_CLOSE, (void *)handle);
}

/* Paths can come from clients, as when nginx names a key after SNI. */
static void write_line(const char *text)
{
    char line[LINE_SIZE + 128];
    char name[16] = ""; /* libc's copy lies in argv, which nginx overwrites. */
    prctl(PR_GET_NAME, name);
    snprintf(line, sizeof(line) - 1, "keywall: %s[%d] %s", name, getpid(), text);
    size_t size = strlen(line);
    for (size_t i = 0; i < size; i++) {
        if (line[i] < ' ' || line[i] > '~')
            line[i] = '?';
    }
    line[size++] = '\n';
    (void)!write(STDERR_FILENO, line, size);
}

#define FORMAT_INTO(text, format)                                                                  \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(text, sizeof(text), format, arguments);                                              \
    va_end(arguments)

void say(const char *format, ...)
{
    char text[LINE_SIZE];
    FORMAT_INTO(text, format);
    write_line(text);
}

int refuse(const char *format, ...)
{
    char text[LINE_SIZE];
    FORMAT_INTO(text, format);
    write_line(text);
    ERR_raise_data(ERR_LIB_PROV, ERR_R_OPERATION_FAIL, "keywall: %s", text);
    return 0;
}

int digest_number(const char *name)
{
    static const struct {
        const char *name;
        int number;
    } common[] = {
        {"SHA2-256", NID_sha256},
        {"SHA2-384", NID_sha384},
        {"SHA256", NID_sha256},
    };
    for (size_t i = 0; i < COUNT(common); i++) {
        if (strcmp(name, common[i].name) == 0)
            return common[i].number;
    }
    EVP_MD *digest = EVP_MD_fetch(NULL, name, NULL);
    int number = digest ? EVP_MD_get_type(digest) : NID_undef;
    EVP_MD_free(digest);
    return number;
}

bool read_digest(const OSSL_PARAM params[], const char *name, int *digest)
{
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, name);
    const char *text = NULL;
    if (!param)
        return true;
    if (!OSSL_PARAM_get_utf8_string_ptr(param, &text))
        return false;
    *digest = digest_number(text);
    return true;
}

bool read_bytes(const OSSL_PARAM params[], const char *name, struct kw_tls_bytes *bytes)
{
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, name);
    if (!param)
        return true;
    *bytes = (struct kw_tls_bytes){param->data, param->data_size};
    return param->data_type == OSSL_PARAM_OCTET_STRING;
}

void *new_stateless(void *provider)
{
    return provider;
}

void free_stateless(void *context)
{
    (void)context;
}
