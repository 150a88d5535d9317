/* SPDX-License-Identifier: Apache-2.0 */
/* "scopes [array|allocation]": a function of each kind that the scopes tell apart. The word names
 * what overflows. */
#include "tests/e2e/sign/arm64/change.h"

#include <string.h>

#define APART __attribute__((noipa))

APART static void fill(void *words, size_t count, uintptr_t value)
{
    for (size_t i = 0; i < count; i++)
        memcpy((uintptr_t *)words + i, &value, sizeof(value));
}

/* With an end, it overflows as far as that. */
APART long with_characters(const char *end)
{
    char text[24];
    fill(text, (end ? (size_t)(end - text) : sizeof(text)) / sizeof(uintptr_t),
         (uintptr_t)diverted);
    return text[0] == text[sizeof(uintptr_t)];
}

/* Its array lies below its return address, with which the overflow ends. */
APART long with_an_allocation(size_t size, int overflows)
{
    char text[size];
    const char *end = overflows ? (const char *)(&SAVED_RETURN_ADDRESS + 1) : text + size;
    fill(text, (size_t)(end - text) / sizeof(uintptr_t), (uintptr_t)diverted);
    return 1;
}

APART long leaf_with_characters(int index)
{
    volatile char text[16] = {1, 2, 3};
    return text[index];
}

APART long with_an_address(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
    uintptr_t word;
    fill(&word, 1, (uintptr_t)(a + b + c + d + e + f + g + h));
    return with_characters(NULL) + (long)word + i;
}

/* The overflow ends with this function's return address. */
APART long with_neither(int overflows)
{
    return with_characters(overflows ? (const char *)(&SAVED_RETURN_ADDRESS + 1) : NULL) + 1;
}

int main(int count, char **arguments)
{
    const char *overflow = count > 1 ? arguments[1] : "";
    long sum = with_neither(strcmp(overflow, "array") == 0) + leaf_with_characters(2) +
               with_an_allocation(16, strcmp(overflow, "allocation") == 0);
    printf("%ld\n", sum + with_an_address(1, 2, 3, 4, 5, 6, 7, 8, 9));
    return 0;
}
