/* SPDX-License-Identifier: Apache-2.0 */
/* Prints its name and arguments, which a second start must not change. */
#include "tests/e2e/ordinary/habits.h"

#include <sys/prctl.h>

char *roomy_last(void);

int main(int count, char **arguments)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    printf("%s %d\n", name, ++*roomy_last());
    for (int i = 0; i < count; i++)
        puts(arguments[i]);
    fflush(stdout);
    habits_peek();
}
