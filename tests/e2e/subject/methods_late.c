/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/subject/methods.h"
#include "tests/e2e/subject/scenario.h"

#include <dlfcn.h>

/* Loads libmethods.so more often than a domain would have gates for, if unloading kept any. */
SCENARIO(reload)
{
    long sum = 0;
    for (int round = 0; round < 2000; round++) {
        void *library = dlopen(argument, RTLD_NOW);
        REQUIRE(library);
        sum += ((method * (*)(int)) dlsym(library, "methods_get"))(round % 3)(round);
        REQUIRE(dlclose(library) == 0);
    }
    printf("%ld\n", sum);
}

SCENARIO(distances)
{
    void *library = dlopen(argument, RTLD_NOW);
    REQUIRE(library);
    method *(*get)(size_t) = (method * (*)(size_t)) dlsym(library, "spread_get");
    long total = 0;
    for (size_t page = 0; page < SPREAD_PAGES; page++) {
        REQUIRE(get(page) == get(0));
        total = get(page)(1);
    }
    printf("%ld\n", total);
}
