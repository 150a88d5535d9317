/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Tokens from a key that the program can't read. libsodium runs in the domain, beside libtokens.so.
 *
 *     cmake -B build && cmake --build build
 *     head -c 32 /dev/urandom > seed
 *     echo alice | keywall run --policy build/tokens.yaml -- build/issue-tokens seed
 *
 * Prints a token for each subject on standard input. The line "!peek" is a stray pointer that lands
 * on the key. --plain, after the seed's file, keeps that in ordinary memory.
 */
#include "jwt.h"

#include <keywall.h>
#include <stdio.h>
#include <string.h>

#define SEED_SIZE 32

static void serve(const unsigned char *key, int plain)
{
    char line[256];
    char token[TOKENS_TOKEN_SIZE];
    long (*sign)(const char *, size_t, char *) = KW_GATE("tokens", tokens_sign);
    while (fgets(line, sizeof(line), stdin)) {
        line[strcspn(line, "\n")] = '\0';
        if (strcmp(line, "!peek") == 0) {
            for (int i = 0; i < SEED_SIZE; i++)
                printf("%02x", key[i]);
            putchar('\n');
        } else {
            long length = plain ? jwt_sign(key, line, token) : sign(line, strlen(line), token);
            if (length < 0)
                puts("bad subject");
            else
                printf("%.*s\n", (int)length, token);
        }
        (void)fflush(stdout);
    }
}

int main(int count, char **arguments)
{
    int plain = count == 3 && strcmp(arguments[2], "--plain") == 0;
    if (count != 2 + plain) {
        (void)fputs("usage: issue-tokens SEED_FILE [--plain]\n", stderr);
        return 2;
    }
    const char *path = arguments[1];
    int error = plain ? KW_OK : kw_domain_request("tokens", 0);
    if (error) {
        (void)fprintf(stderr, "issue-tokens: %s\n", kw_strerror(error));
        return 1;
    }
    const unsigned char *key =
        plain ? jwt_load(path) : KW_GATE("tokens", tokens_load)(path, strlen(path));
    if (!key) {
        (void)fprintf(stderr, "issue-tokens: can't read a seed of 32 bytes from %s\n", path);
        return 1;
    }
    serve(key, plain);
    return 0;
}
