/* SPDX-License-Identifier: Apache-2.0 */
/*
 * decode-NAME time FILE ROUNDS      the best round in nanoseconds, and a checksum
 * decode-NAME helper FILE ROUNDS    the same, with the decoder in a second process
 * decode-NAME grow FILE ROUNDS      the KiB that the process grows by; each other file is cut short
 * decode-NAME                       only starts
 */
#include "decode.h"
#include "tests/resident.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

typedef size_t decoder(const uint8_t *input, size_t size, uint8_t *output);

static uint8_t file[ROOM], decoded[ROOM];
static uint8_t *shared;
static int channel[2];

/* The cheapest kind of helper: one request for a whole file, with the bytes in shared memory. */
static void start_helper(void)
{
    size_t size;

    shared = mmap(NULL, 2L * ROOM, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(shared != MAP_FAILED && socketpair(AF_UNIX, SOCK_SEQPACKET, 0, channel) == 0);
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child)
        return;
    close(channel[0]);
    while (read(channel[1], &size, sizeof(size)) == sizeof(size)) {
        size = decode(shared, size, shared + ROOM);
        REQUIRE(write(channel[1], &size, sizeof(size)) == sizeof(size));
    }
    _exit(0);
}

static size_t ask_helper(const uint8_t *input, size_t size, uint8_t *output)
{
    memcpy(shared, input, size);
    REQUIRE(write(channel[0], &size, sizeof(size)) == sizeof(size));
    REQUIRE(read(channel[0], &size, sizeof(size)) == sizeof(size) && size <= ROOM);
    memcpy(output, shared + ROOM, size);
    return size;
}

static long nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void print_time(decoder *run, size_t size, long rounds)
{
    size_t length = run(file, size, decoded);
    uint32_t checksum = 0;
    long best = 0;

    REQUIRE(length);
    memset(decoded, 0, length);
    for (long round = 0; round < rounds; round++) {
        long start = nanoseconds();
        REQUIRE(run(file, size, decoded) == length);
        long cost = nanoseconds() - start;

        if (!best || cost < best)
            best = cost;
    }
    for (size_t at = 0; at < length; at++)
        checksum = checksum * 31 + decoded[at];
    printf("%ld %zu-%x\n", best, length, checksum);
}

static long resident_after(size_t size, long files)
{
    for (long done = 0; done < files; done += 2) {
        REQUIRE(decode(file, size, decoded));
        REQUIRE(!decode(file, size / 2, decoded));
    }
    return resident_kibibytes();
}

static void print_growth(size_t size, long files)
{
    resident_after(size, 2);
    long before = resident_after(size, 200);

    printf("%ld\n", resident_after(size, files) - before);
}

int main(int count, char **words)
{
    if (count == 1)
        return 0;
    REQUIRE(count == 4);
    FILE *stream = fopen(words[2], "rb");
    REQUIRE(stream);
    size_t size = fread(file, 1, sizeof(file), stream);
    long rounds = strtol(words[3], NULL, 10);
    REQUIRE(feof(stream) && fclose(stream) == 0);

    if (strcmp(words[1], "grow") == 0) {
        print_growth(size, rounds);
    } else if (strcmp(words[1], "helper") == 0) {
        start_helper();
        print_time(ask_helper, size, rounds);
    } else {
        print_time(decode, size, rounds);
    }
    return 0;
}
