/* SPDX-License-Identifier: Apache-2.0 */
/* Scenarios for a domain's memory and its life. */
#include "tests/e2e/sdk/keep.h"
#include "tests/e2e/subject/scenario.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

SCENARIO(read)
{
    HOLD("a");
    printf("%lx\n", *ENTRY(keep_hide)(argument));
}

SCENARIO(write)
{
    HOLD("a");
    uintptr_t *secret = ENTRY(keep_hide)("state");
    REQUIRE(kw_domain_state("a") == secret && *secret == SECRET);
    *secret = 0;
}

SCENARIO(basics)
{
    HOLD("a");
    REQUIRE(ENTRY(keep_sum)(1, 2, 3, 4, 5, 6) == 654321);
    REQUIRE(!kw_domain_entry("a", "keep_missing") && !kw_domain_entry("z", "keep_sum"));
    REQUIRE(ENTRY(keep_count)() == 101 && !kw_domain_state("a") && !ENTRY(keep_shared)());
    REQUIRE(ENTRY(keep_leftovers)() == 0);
}

SCENARIO(fill)
{
    HOLD("a");
    printf("%ld\n", ENTRY(keep_fill_heap)());
}

SCENARIO(buffers)
{
    char out[8] = "";
    HOLD("a");
    HOLD("b");
    __auto_type copy = ENTRY(keep_copy);
    REQUIRE(copy(out, "outside", 8) == KW_OK && strcmp(out, "outside") == 0);
    REQUIRE(copy(NULL, NULL, 0) == KW_OK && copy(out, NULL, 8) == KW_ERROR_BUFFER);
    char *inside[] = {
        (char *)ENTRY(keep_hide)("heap"),
        (char *)ENTRY(keep_hide)("stack"),
        (char *)KW_GATE("b", keep_hide)("state"),
        (char *)KW_GATE("b", keep_hide)("data"),
        (char *)copy,
    };
    for (size_t i = 0; i < sizeof(inside) / sizeof(*inside); i++) {
        REQUIRE(copy(out, inside[i], 8) == KW_ERROR_BUFFER && strcmp(out, "outside") == 0);
        REQUIRE(copy(inside[i], out, 8) == KW_ERROR_BUFFER);
        REQUIRE(copy(NULL, (char *)4096, (uintptr_t)inside[i]) == KW_ERROR_BUFFER);
    }
    REQUIRE(copy(NULL, out, SIZE_MAX) == KW_ERROR_BUFFER);
}

SCENARIO(handles)
{
    static kw_handle handles[1000];
    HOLD("a");
    for (long i = 0; i < 1000; i++)
        handles[i] = ENTRY(keep_open)(i + 7, 1);
    for (long i = 0; i < 1000; i++)
        REQUIRE(ENTRY(keep_read)(handles[i], 1) == i + 7);
    kw_handle first = handles[0];
    kw_handle made_up[] = {0, 1, first + 1000, first + (1UL << 32), first | INT32_MAX, UINT64_MAX};
    for (size_t i = 0; i < sizeof(made_up) / sizeof(*made_up); i++)
        REQUIRE(ENTRY(keep_read)(made_up[i], 1) == KW_ERROR_HANDLE);
    REQUIRE(ENTRY(keep_read)(first, 2) == KW_ERROR_HANDLE);
    REQUIRE(ENTRY(keep_close)(first, 2) == KW_ERROR_HANDLE);
    /* Closed while it is in use: the object lasts until the user is done. */
    REQUIRE(ENTRY(keep_read_around)(first, (kw_function)ENTRY(keep_close)) == 7);
    REQUIRE(ENTRY(keep_close)(first, 1) == KW_ERROR_HANDLE);
    REQUIRE(ENTRY(keep_open)(5, 1) != first && ENTRY(keep_read)(first, 1) == KW_ERROR_HANDLE);
}

static long release_now(void)
{
    return kw_domain_release("a");
}

/* The domain is read-only outside, so the wipe can be seen. */
SCENARIO(release)
{
    const char *places[] = {"heap", "state", "stack", argument};
    const volatile uintptr_t *secrets[4];
    REQUIRE(kw_domain_release("a") == KW_ERROR_NOT_HELD);
    for (int round = 0; round < 2; round++) {
        HOLD("a");
        HOLD("a");
        REQUIRE(ENTRY(keep_count)() == 101);
        REQUIRE(kw_domain_release("a") == KW_OK && ENTRY(keep_count)() == 102);
        REQUIRE(ENTRY(keep_call_out)((kw_function)release_now, 0, 0) == KW_ERROR_BUSY);
        for (int i = 0; i < 4; i++)
            REQUIRE(*(secrets[i] = ENTRY(keep_hide)(places[i])) == SECRET);
        REQUIRE(kw_domain_release("a") == KW_OK);
        for (int i = 0; i < 4; i++)
            REQUIRE(*secrets[i] != SECRET);
    }
    puts("released");
    ENTRY(keep_count)();
}

SCENARIO(alloc_outside)
{
    kw_alloc(1);
}

/* Prints the result of each request that standard input names. "-a" releases. */
SCENARIO(requests)
{
    char name[256];
    puts("ready");
    while (scanf("%255s", name) == 1) {
        unsigned timeout = *argument ? (unsigned)strtoul(argument, NULL, 10) : 120000;
        int error = *name == '-' ? kw_domain_release(name + 1) : kw_domain_request(name, timeout);
        printf("%d %s\n", error, kw_strerror(error));
    }
}

SCENARIO(check)
{
    HOLD("a");
    printf("%ld\n", ((long (*)(const char *))kw_domain_entry("a", "keep_check"))(argument));
}

static void *take_turns(void *side)
{
    long (*await_turn)(long) = (long (*)(long))kw_domain_entry("a", "keep_await_turn");
    for (long turn = (long)side; turn < 200; turn += 2)
        REQUIRE(await_turn((long)side) == turn);
    return NULL;
}

SCENARIO(turns)
{
    pthread_t thread;
    HOLD("a");
    REQUIRE(pthread_create(&thread, NULL, take_turns, (void *)1) == 0);
    take_turns(NULL);
    REQUIRE(pthread_join(thread, NULL) == 0);
}

SCENARIO(check_with_glibc)
{
    void *library = dlopen(argument, RTLD_NOW);
    REQUIRE(library);
    printf("%ld\n", ((long (*)(const char *))dlsym(library, "check_libc"))("file"));
}
