/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A password that an over-read can't leak.
 *
 *     cc vault.c -o vault $(pkg-config --cflags --libs keywall)
 *     keywall run --policy vault.yaml -- ./vault PASSWORD_FILE [--plain]
 *
 * Commands, on standard input: "check GUESS"; "echo LENGTH TEXT", which has Heartbleed's bug; and
 * "peek", a stray pointer that lands on the password. --plain keeps that in ordinary memory.
 */
#include <fcntl.h>
#include <keywall.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINE_SIZE 256

struct password {
    ssize_t size;
    char bytes[64];
};

static struct password *load(struct password *password, const char *path)
{
    int file = password ? open(path, O_RDONLY) : -1;
    if (file < 0)
        return NULL;
    password->size = read(file, password->bytes, sizeof(password->bytes));
    close(file);
    if (password->size > 0 && password->bytes[password->size - 1] == '\n')
        password->size--;
    return password->size > 0 ? password : NULL;
}

static int matches(const struct password *password, const char *guess, size_t size)
{
    int difference = (ssize_t)size != password->size;
    for (size_t i = 0; i < size && i < sizeof(password->bytes); i++)
        difference |= guess[i] ^ password->bytes[i];
    return !difference;
}

/* The kernel reads the file straight into the domain, so no copy is ever outside. */
KW_ENTRY("vault", struct password *, vault_load, const char *path, size_t size)
{
    char own_path[LINE_SIZE] = "";
    struct password *password = kw_state(sizeof(*password));
    if (!password || password->size || size >= LINE_SIZE || kw_copy_in(own_path, path, size))
        return NULL;
    return load(password, own_path);
}

KW_ENTRY("vault", int, vault_check, const char *guess, size_t size)
{
    char own_guess[LINE_SIZE];
    const struct password *password = kw_state(sizeof(*password));
    if (!password || size > sizeof(own_guess) || kw_copy_in(own_guess, guess, size))
        return 0;
    return matches(password, own_guess, size);
}

static void serve(char *line, const struct password *password, int plain)
{
    while (fgets(line, LINE_SIZE, stdin)) {
        char *text = line + strlen("check ");
        if (strncmp(line, "check ", strlen("check ")) == 0) {
            size_t size = strcspn(text, "\n");
            int right =
                plain ? matches(password, text, size) : KW_GATE("vault", vault_check)(text, size);
            puts(right ? "right" : "wrong");
        } else if (strncmp(line, "echo ", strlen("echo ")) == 0) {
            size_t length = strtoul(line + strlen("echo "), &text, 10);
            (void)fwrite(text + 1, 1, length, stdout); /* The bug: this believes the length. */
        } else if (strcmp(line, "peek\n") == 0) {
            for (ssize_t i = 0; i < password->size; i++)
                putchar(password->bytes[i]);
        }
        (void)fflush(stdout);
    }
}

int main(int count, char **arguments)
{
    static struct {
        char line[LINE_SIZE];
        struct password password;
        char other_data[4096];
    } ordinary;
    if (count < 2) {
        (void)fputs("usage: vault PASSWORD_FILE [--plain]\n", stderr);
        return 2;
    }
    const char *path = arguments[1];
    int plain = count > 2;
    int error = plain ? KW_OK : kw_domain_request("vault", 0);
    if (error) {
        (void)fprintf(stderr, "vault: %s\n", kw_strerror(error));
        return 1;
    }
    const struct password *password =
        plain ? load(&ordinary.password, path) : KW_GATE("vault", vault_load)(path, strlen(path));
    if (!password) {
        (void)fprintf(stderr, "vault: can't read a password from %s\n", path);
        return 1;
    }
    serve(ordinary.line, password, plain);
    return 0;
}
