/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A stand-in is a secret encrypted, to the same length, under a key that never leaves the domain.
 * The domain thus keeps nothing for a session, and workers forked from one master can resume one
 * another's sessions.
 *
 * A secret's use is the tweak of that encryption (AES-XTS). A stand-in that is offered for another
 * use opens to an unrelated value, so no call can be made to compute another's result in the clear.
 */
#ifndef KEYWALL_OPENSSL_STAND_INS_H
#define KEYWALL_OPENSSL_STAND_INS_H

#include "sdk/openssl/domain/domain.h"

enum use {
    SHARED_SECRET,
    TLS13_SECRET,
    TLS12_MASTER_SECRET,
    MAC_KEY,
    RECORD_KEY,
    TICKET_KEY,
};

struct secret {
    uint8_t bytes[KW_TLS_MAX_SECRET];
    size_t size;
};

/* Each works in place, on 16 bytes or more. */
bool conceal(enum use use, uint8_t *bytes, size_t size);
bool reveal(enum use use, uint8_t *bytes, size_t size);

bool take_secret(struct secret *secret, enum use use, struct kw_tls_bytes stand_in);
long give_stand_in(struct kw_tls_room room, enum use use, uint8_t *bytes, size_t size);

#endif
