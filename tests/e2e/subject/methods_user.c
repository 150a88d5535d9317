/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/subject/methods.h"
#include "tests/e2e/subject/scenario.h"

#include <dlfcn.h>
#include <signal.h>
#include <string.h>

SCENARIO(calls)
{
    struct methods methods;
    methods_open(&methods);
    for (int which = 0; which < 3; which++)
        printf("%ld\n", methods_get(which)(10));
    printf("%ld\n", methods.add(100));
    printf("%ld\n", methods_table.add(1000));
    printf("%.1f\n", methods.weigh(1, 2, 3, 4, 5, 6, 7, 8, .5));
    REQUIRE(signal(SIGUSR1, methods.on_signal) != SIG_ERR && raise(SIGUSR1) == 0);
    printf("%ld\n", methods_work_inside());
}

SCENARIO(comparisons)
{
    struct methods methods;
    Dl_info info;
    methods_open(&methods);
    REQUIRE(memcmp(&methods, &methods_table, sizeof(methods)) == 0);
    REQUIRE(methods.add == methods_get(0));
    for (int which = 0; which < 3; which++) {
        REQUIRE(dladdr((void *)methods_get(which), &info));
        printf("%d %s %s\n", methods_identify(methods_get(which)), strrchr(info.dli_fname, '/'),
               info.dli_sname ? info.dli_sname : "no name");
    }
    printf("%d\n", methods_identify(methods_exported));
}

SCENARIO(secret)
{
    const long *secret = methods_table.secret();
    printf("found %d\n", secret != NULL);
    (void)fflush(stdout);
    printf("%lx\n", secret ? *secret : 0);
}

SCENARIO(allocate)
{
    struct methods methods;
    size_t size = strtoul(argument, NULL, 10);
    methods_open(&methods);
    char *block = memset(methods.allocate(size), 'x', size);
    printf("%c\n", ((volatile char *)block)[size - 1]);
}
