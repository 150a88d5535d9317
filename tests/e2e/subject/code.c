/* SPDX-License-Identifier: Apache-2.0 */
/* Scenarios about code that the program makes, and keys of its own. They need protection keys. */
#include "tests/e2e/subject/scenario.h"
#include "tests/e2e/subject/subject.h"

#include <string.h>
#include <sys/mman.h>

#define PAGE 4096L
#define RW (PROT_READ | PROT_WRITE)
#define RX (PROT_READ | PROT_EXEC)

static int granted(int result)
{
    if (result != 0)
        puts("refused");
    return result == 0;
}

/* Writes a function, runs it, changes it, and runs it again. */
static void generate_clean(unsigned char *pages)
{
    for (unsigned char value = 42; value <= 43; value++) {
        REQUIRE(mprotect(pages, PAGE, RW) == 0);
        memcpy(pages, (unsigned char[]){0xb8, value, 0, 0, 0, 0xc3}, 6);
        if (!granted(mprotect(pages, PAGE, RX)))
            return;
        printf("%d\n", ((int (*)(void))pages)());
    }
}

SCENARIO(generate)
{
    /* Opens every key. */
    static const volatile unsigned char opener[] = {0x31, 0xc9, 0x31, 0xd2, 0x31,
                                                    0xc0, 0x0f, 0x01, 0xef, 0xc3};
    unsigned char *pages = mmap(NULL, 2 * PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const long *secret = subject_secret("heap");
    unsigned char *code = strcmp(argument, "across-pages") == 0 ? pages + PAGE - 8 : pages;
    int rights = strcmp(argument, "writable") == 0 ? RW | PROT_EXEC : RX;
    REQUIRE(pages != MAP_FAILED);
    if (strcmp(argument, "clean") == 0) {
        generate_clean(pages);
        return;
    }
    /* The second page is written only once the first is executable. */
    for (unsigned char *page = pages; page < pages + 2 * PAGE; page += PAGE) {
        for (size_t i = 0; i < sizeof(opener); i++) {
            if (code + i >= page && code + i < page + PAGE)
                code[i] = opener[i];
        }
        if (!granted(mprotect(page, PAGE, rights)))
            return;
    }
    ((void (*)(void))code)();
    printf("%lx\n", *secret);
}

static long set_rights(long key)
{
    return pkey_set((int)key, PKEY_DISABLE_ACCESS);
}

SCENARIO(own_key)
{
    int key = pkey_alloc(0, 0);
    REQUIRE(key > 0 && set_rights(key) == 0 && subject_count());
    printf("%d ", pkey_get(key));
    REQUIRE(pkey_set(key, 0) == 0 && subject_count());
    printf("%d ", pkey_get(key));
    REQUIRE(subject_call_back(set_rights, key) == 0);
    printf("%d ", pkey_get(key));
    printf("%d\n", pkey_free(key));
}
