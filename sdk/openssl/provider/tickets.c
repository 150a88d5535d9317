/* SPDX-License-Identifier: Apache-2.0 */
/*
 * AES-256-CBC for session tickets. The random bytes that libssl takes for its ticket key serve as
 * the stand-in, so the real key exists only in the domain. libssl checks a ticket's MAC first.
 */
#include "sdk/openssl/provider/cipher.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK KW_TLS_BLOCK_SIZE

static const struct cipher_shape shape = {EVP_CIPH_CBC_MODE, 32, BLOCK, BLOCK};

struct ticket {
    struct kw_tls_ticket request;
    bool started;
    /* The last block: still plain when encrypting, and already plain when decrypting. */
    uint8_t tail[BLOCK];
    size_t tail_size;
};

static void *new_ticket(void *provider)
{
    (void)provider;
    return calloc(1, sizeof(struct ticket));
}

#define BEGIN(name, direction)                                                                     \
    static int name(struct ticket *ticket, const uint8_t *key, size_t key_size, const uint8_t *iv, \
                    size_t iv_size, const OSSL_PARAM params[])                                     \
    {                                                                                              \
        (void)params;                                                                              \
        if (key_size != shape.key_size || iv_size != BLOCK)                                        \
            return 0;                                                                              \
        *ticket = (struct ticket){.request.encrypt = (direction)};                                 \
        memcpy(ticket->request.key, key, key_size);                                                \
        memcpy(ticket->request.iv, iv, iv_size);                                                   \
        return 1;                                                                                  \
    }
BEGIN(begin_encrypting, true)
BEGIN(begin_decrypting, false)

static bool process(struct ticket *ticket, uint8_t *output, const uint8_t *input, size_t size)
{
    ticket->request.input = (struct kw_tls_bytes){input, size};
    ticket->request.output = output;
    return !size || ask(KW_TLS_TICKET, &ticket->request) >= 0;
}

/* libssl passes a whole ticket at once. */
static int update(struct ticket *ticket, uint8_t *output, size_t *size, size_t room,
                  const uint8_t *input, size_t input_size)
{
    size_t whole = input_size - input_size % BLOCK;
    if (ticket->started || !whole || room < whole || !process(ticket, output, input, whole))
        return 0;
    ticket->started = true;
    if (ticket->request.encrypt) {
        memcpy(ticket->request.iv, output + whole - BLOCK, BLOCK);
        ticket->tail_size = input_size - whole;
        memcpy(ticket->tail, input + whole, ticket->tail_size);
        *size = whole;
        return 1;
    }
    memcpy(ticket->tail, output + whole - BLOCK, BLOCK);
    *size = whole - BLOCK;
    return whole == input_size;
}

static int finish(struct ticket *ticket, uint8_t *output, size_t *size, size_t room)
{
    size_t padding = ticket->request.encrypt ? BLOCK - ticket->tail_size : ticket->tail[BLOCK - 1];
    if (!ticket->started || room < BLOCK || padding == 0 || padding > BLOCK)
        return 0;
    if (ticket->request.encrypt) {
        memset(ticket->tail + ticket->tail_size, (int)padding, padding);
        *size = BLOCK;
        return process(ticket, output, ticket->tail, BLOCK);
    }
    *size = BLOCK - padding;
    memcpy(output, ticket->tail, *size);
    return 1;
}

static int describe(OSSL_PARAM params[])
{
    return describe_cipher(&shape, params);
}

static int get_params(const struct ticket *ticket, OSSL_PARAM params[])
{
    (void)ticket;
    return describe(params);
}

const OSSL_DISPATCH ticket_cipher[] = {
    DISPATCH(CIPHER_NEWCTX, new_ticket),
    DISPATCH(CIPHER_FREECTX, free),
    DISPATCH(CIPHER_ENCRYPT_INIT, begin_encrypting),
    DISPATCH(CIPHER_DECRYPT_INIT, begin_decrypting),
    DISPATCH(CIPHER_UPDATE, update),
    DISPATCH(CIPHER_FINAL, finish),
    DISPATCH(CIPHER_GET_PARAMS, describe),
    DISPATCH(CIPHER_GET_CTX_PARAMS, get_params),
    DISPATCH(CIPHER_GETTABLE_CTX_PARAMS, list_cipher_params),
    DISPATCH_END,
};
