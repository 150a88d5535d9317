/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A TLS echo server with Heartbleed's bug, on purpose. It knows nothing of Keywall.
 *
 *     over-read-server CERTIFICATE KEY
 *
 * It prints its port on loopback, and serves one client. The client sends "LENGTH TEXT", and the
 * server sends back LENGTH bytes of its copy, however long that really is.
 */
#include <malloc.h>
#include <netinet/in.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <stdlib.h>

#define MESSAGE_SIZE 256
#define HEAP_SIZE (8 << 20)

static void need(int condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "over-read-server: can't %s\n", what);
    ERR_print_errors_fp(stderr);
    _Exit(EXIT_FAILURE);
}

static int wait_for_client(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    need(listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
             listen(listener, 1) == 0 &&
             getsockname(listener, (struct sockaddr *)&address, &size) == 0,
         "listen");
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return accept(listener, NULL, NULL);
}

int main(int count, char **arguments)
{
    need(count == 3, "start without CERTIFICATE and KEY");
    /* As in a server that has run for a while, the heap is large: the over-read doesn't crash. */
    mallopt(M_TOP_PAD, HEAP_SIZE);
    char *message = calloc(1, MESSAGE_SIZE);

    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    need(message && context && SSL_CTX_use_certificate_chain_file(context, arguments[1]) &&
             SSL_CTX_use_PrivateKey_file(context, arguments[2], SSL_FILETYPE_PEM),
         "load the certificate and the key");
    SSL *connection = SSL_new(context);
    need(connection && SSL_set_fd(connection, wait_for_client()) && SSL_accept(connection) > 0 &&
             SSL_read(connection, message, MESSAGE_SIZE - 1) > 0,
         "hear the client");

    char *text = NULL;
    int length = (int)strtol(message, &text, 10);
    need(SSL_write(connection, text, length) > 0, "answer"); /* The bug. */
    SSL_shutdown(connection);
    free(message);
    return EXIT_SUCCESS;
}
