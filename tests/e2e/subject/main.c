/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/subject/scenario.h"

#include <string.h>

extern const struct scenario __start_scenarios[], __stop_scenarios[];

int main(int count, char **arguments)
{
    REQUIRE(setvbuf(stdout, NULL, _IOLBF, 0) == 0);
    for (const struct scenario *scenario = __start_scenarios; scenario < __stop_scenarios;
         scenario++) {
        if (count > 1 && strcmp(arguments[1], scenario->name) == 0) {
            scenario->run(count > 2 ? arguments[2] : "");
            return 0;
        }
    }
    puts("no such scenario");
    return 2;
}
