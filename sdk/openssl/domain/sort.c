/* SPDX-License-Identifier: Apache-2.0 */
/* The one import of libcrypto that the domain needs and the monitor doesn't offer. */
#include <stdlib.h>

static void swap(char *a, char *b, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

/* By insertion, since libcrypto sorts only its short lists of providers and properties here. */
__attribute__((visibility("default"))) void qsort(void *base, size_t nmemb, size_t size,
                                                  int (*compar)(const void *, const void *))
{
    char *first = base;
    for (size_t i = 1; i < nmemb; i++) {
        for (char *item = first + i * size; item > first && compar(item - size, item) > 0;
             item -= size)
            swap(item - size, item, size);
    }
}
