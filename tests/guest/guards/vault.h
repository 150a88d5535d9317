/* SPDX-License-Identifier: Apache-2.0 */
/* The canary's keeper. One source serves as a protected library, and behind bare keys. */
#ifndef KEYWALL_TESTS_VAULT_H
#define KEYWALL_TESTS_VAULT_H

#define CANARY 0x5ec2e75ec2e7L

enum vault_request {
    VAULT_PLACE,    /* Puts the canary in the heap, or with a = 1 in data. Returns where. */
    VAULT_INTACT,   /* Whether the canary is still at a. */
    VAULT_SPIN,     /* Sets *a, and holds the canary in registers until *b is set. */
    VAULT_LITTER,   /* Returns with the canary in scratch registers. */
    VAULT_FLAGS,    /* The flags, with MXCSR above them. */
    VAULT_STACK,    /* Leaves the canary on the stack, and returns where. */
    VAULT_CALL_OUT, /* Calls a. */
    VAULT_RANDOM,   /* What getrandom returns for 8 bytes. */
    VAULT_GROW,     /* Puts the canary on each page of a new block of a bytes. */
    VAULT_ECHO,     /* The word at a, which should be outside. */
};

long vault_serve(long request, long a, long b);

#endif
