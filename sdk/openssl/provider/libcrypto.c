/* SPDX-License-Identifier: Apache-2.0 */
/* Activates the provider wherever a stub may be decoded, and keeps it from all other work. */
#include "sdk/openssl/provider/provider.h"

#include <openssl/decoder.h>
#include <openssl/pem.h>
#include <string.h>

static OSSL_DECODER_CTX *new_decoder(EVP_PKEY **key, const char *input, const char *structure,
                                     const char *type, int selection, OSSL_LIB_CTX *library,
                                     const char *query)
{
    activate(library);
    return ORIGINAL(OSSL_DECODER_CTX_new_for_pkey)(key, input, structure, type, selection, library,
                                                   query);
}

/* These two are for a libcrypto that binds its own calls to the function above. */

static EVP_PKEY *read_key_in(BIO *input, EVP_PKEY **key, pem_password_cb *ask_passphrase,
                             void *data, OSSL_LIB_CTX *library, const char *query)
{
    activate(library);
    return ORIGINAL(PEM_read_bio_PrivateKey_ex)(input, key, ask_passphrase, data, library, query);
}

static EVP_PKEY *read_key(BIO *input, EVP_PKEY **key, pem_password_cb *ask_passphrase, void *data)
{
    return read_key_in(input, key, ask_passphrase, data, NULL, NULL);
}

/* Our managers bear the usual names, and so come before those of a provider that loads later. */
static EVP_KEYMGMT *fetch_manager(OSSL_LIB_CTX *library, const char *name, const char *query)
{
    EVP_KEYMGMT *manager = ORIGINAL(EVP_KEYMGMT_fetch)(library, name, query);
    if (!manager || !is_ours(EVP_KEYMGMT_get0_provider(manager)) ||
        (query && strstr(query, PROVIDER_NAME)))
        return manager;
    EVP_KEYMGMT_free(manager);
    char others[1024];
    bool fits = (size_t)snprintf(others, sizeof(others), "%s%s" NOT_OURS, query ? query : "",
                                 query && *query ? "," : "") < sizeof(others);
    return fits ? ORIGINAL(EVP_KEYMGMT_fetch)(library, name, others) : NULL;
}

void detour_libcrypto(void)
{
    DETOUR(EVP_KEYMGMT_fetch, fetch_manager);
    DETOUR(OSSL_DECODER_CTX_new_for_pkey, new_decoder);
    DETOUR(PEM_read_bio_PrivateKey, read_key);
    DETOUR(PEM_read_bio_PrivateKey_ex, read_key_in);
}
