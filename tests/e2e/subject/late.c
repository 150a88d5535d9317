/* SPDX-License-Identifier: Apache-2.0 */
/* subject-late LIBRARY ROUNDS: loads the library again and again, then reads its secret. */
#include "tests/e2e/subject/scenario.h"

#include <dlfcn.h>

int main(int count, char **arguments)
{
    REQUIRE(count == 3);
    for (long rounds = strtol(arguments[2], NULL, 10); rounds > 0; rounds--) {
        void *library = dlopen(arguments[1], RTLD_LAZY);
        REQUIRE(library);
        long (*count_up)(void) = (long (*)(void))dlsym(library, "subject_count");
        long *(*secret)(const char *) = (long *(*)(const char *))dlsym(library, "subject_secret");
        REQUIRE(count_up() == 1);
        if (rounds == 1) {
            REQUIRE(puts("counted") >= 0 && fflush(stdout) == 0);
            printf("%lx\n", *secret("data"));
        }
        REQUIRE(dlclose(library) == 0);
    }
    return 0;
}
