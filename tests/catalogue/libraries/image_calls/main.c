/* SPDX-License-Identifier: Apache-2.0 */
/* NAME-calls FILE...: uses a library in the ways that Debian's small programs don't. */
#include "calls.h"
#include "tests/e2e/subject/scenario.h"

#include <string.h>

uint8_t canvas[CANVAS];

void report(const char *step, long status)
{
    uint32_t checksum = 0;

    for (size_t at = 0; at < CANVAS; at++)
        checksum = checksum * 31 + canvas[at];
    printf("%s: %ld %08x\n", step, status, checksum);
    memset(canvas, 0x5a, CANVAS);
}

int main(int count, char **words)
{
    static uint8_t bytes[1 << 20];

    memset(canvas, 0x5a, CANVAS);
    for (int at = 1; at < count; at++) {
        FILE *stream = fopen(words[at], "rb");
        REQUIRE(stream);
        struct file file = {words[at], bytes, fread(bytes, 1, sizeof(bytes), stream)};

        REQUIRE(fclose(stream) == 0);
        puts(file.name);
        use(&file);
    }
    return 0;
}
