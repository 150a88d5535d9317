/* SPDX-License-Identifier: Apache-2.0 */
/* Scenarios that ask ld.so about a protected library, or by way of one. */
#include "tests/e2e/ordinary/habits.h"
#include "tests/e2e/subject/scenario.h"

#include <link.h>
#include <pthread.h>
#include <string.h>

static void describe(const Dl_info *info, const void *function)
{
    printf("%s %s %d\n", basename(info->dli_fname), info->dli_sname, info->dli_saddr == function);
}

SCENARIO(nothing)
{
    puts("ran");
}

SCENARIO(dladdr)
{
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    REQUIRE(habits_find_self(&info));
    describe(&info, (void *)habits_find_self);
    REQUIRE(dladdr1((void *)habits_recurse, &info, (void **)&symbol, RTLD_DL_SYMENT));
    describe(&info, (void *)habits_recurse);
    printf("%lu\n", symbol->st_size);
    REQUIRE(dladdr((void *)pthread_create, &info));
    describe(&info, (void *)pthread_create);
    habits_peek();
}

SCENARIO(pointers)
{
    int (*volatile old_name)(void) = habits_old_name;
    printf("free %d, alias %d\n", habits_is_free(free), old_name == habits_new_name);
    printf("chosen %d, chooser %d\n", habits_chosen(), (uintptr_t)habits_choose() > 7);
    habits_peek();
}

/* Only the program's own search path has the library. */
SCENARIO(callers)
{
    Lmid_t namespace = -1;
    void *library = habits_load("libneighbour.so");
    REQUIRE(library && dlinfo(library, RTLD_DI_LMID, &namespace) == 0);
    printf("namespace %ld\n", namespace);
    printf("next %d\n", habits_next("habits_open") == dlsym(RTLD_NEXT, "habits_open"));
    REQUIRE(habits_next("habits_open"));
    habits_peek();
}

SCENARIO(bad_alloc)
{
    printf("%d\n", habits_ask_too_much());
    habits_peek();
}
