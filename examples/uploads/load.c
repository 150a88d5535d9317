/* SPDX-License-Identifier: Apache-2.0 */
/*
 * "upload-load SOCKET ROUNDS" has 8 clients each send, in each round, ten good pictures and a bad
 * one. It prints how many replies were wrong, and how many good pictures were turned down.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define CLIENTS 8
#define GOOD_IN_A_ROUND 10

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static long rounds;
static _Atomic long wrong, turned_down;

static void upload(int service, unsigned *seed, bool is_good)
{
    size_t count = 1 + (size_t)rand_r(seed) % 200;
    unsigned char file[256] = {'L', (unsigned char)count}, reply[2048];
    for (size_t i = 0; i < count; i++)
        file[3 + i] = (unsigned char)rand_r(seed);
    if (!is_good) {
        bool overflows = rand_r(seed) % 2;
        file[0] = overflows ? 'R' : 'L';
        file[2] = overflows ? 0xf0 : 1;
    }
    ssize_t size =
        send(service, file, 3 + count, 0) < 0 ? -1 : recv(service, reply, sizeof(reply), 0);
    if (size == 2 && memcmp(reply, "no", 2) == 0)
        turned_down += is_good;
    else if (!is_good || size != (ssize_t)(2 + count) || memcmp(reply + 2, file + 3, count) != 0)
        wrong++;
}

static void *run_client(void *number)
{
    unsigned seed = (unsigned)(size_t)number;
    int service = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (connect(service, (struct sockaddr *)&address, sizeof(address)))
        wrong++;
    for (long i = 0; i < rounds * (GOOD_IN_A_ROUND + 1); i++)
        upload(service, &seed, i % (GOOD_IN_A_ROUND + 1) != GOOD_IN_A_ROUND);
    close(service);
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t clients[CLIENTS];
    if (count != 3 || strlen(arguments[1]) >= sizeof(address.sun_path))
        return 2;
    memcpy(address.sun_path, arguments[1], strlen(arguments[1]));
    rounds = strtol(arguments[2], NULL, 10);
    for (size_t i = 0; i < CLIENTS; i++) {
        if (pthread_create(&clients[i], NULL, run_client, (void *)i))
            return 1;
    }
    for (size_t i = 0; i < CLIENTS; i++)
        pthread_join(clients[i], NULL);
    printf("%ld %ld\n", (long)wrong, (long)turned_down);
    return 0;
}
