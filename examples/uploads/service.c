/* SPDX-License-Identifier: Apache-2.0 */
/*
 * "upload-service SOCKET" knows nothing of Keywall. Each packet is a picture, and the reply is "ok"
 * and its pixels, or "no". It prints its process id once it listens, and ends with its input.
 */
#include "picture.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define WORKERS 8

struct session {
    unsigned char upload[256];
    char token[32];
    unsigned char reply[2 + 1024];
};

static int listener;

static size_t answer(struct session *session, size_t size)
{
    struct picture_decoder *decoder = picture_open();
    long count = decoder ? picture_decode(decoder, session->upload, size, session->reply + 2,
                                          sizeof(session->reply) - 2)
                         : -1;
    picture_close(decoder);
    memcpy(session->reply, count < 0 ? "no" : "ok", 2);
    return count < 0 ? 2 : 2 + (size_t)count;
}

static void *serve(void *unused)
{
    struct session session = {.token = "token-7f3a91c2e8"};
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
        for (ssize_t size; (size = recv(client, session.upload, sizeof(session.upload), 0)) > 0;)
            send(client, session.reply, answer(&session, (size_t)size), MSG_NOSIGNAL);
    }
    return unused;
}

int main(int count, char **arguments)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (count != 2 || strlen(arguments[1]) >= sizeof(address.sun_path)) {
        (void)fputs("usage: upload-service SOCKET\n", stderr);
        return 2;
    }
    memcpy(address.sun_path, arguments[1], strlen(arguments[1]));
    listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, WORKERS)) {
        perror(arguments[1]);
        return 1;
    }
    for (int i = 0; i < WORKERS; i++) {
        pthread_t worker;
        if (pthread_create(&worker, NULL, serve, NULL))
            return 1;
    }
    printf("%d\n", getpid());
    (void)fflush(stdout);
    return getchar() != EOF;
}
