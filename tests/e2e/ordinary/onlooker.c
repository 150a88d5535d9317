/* SPDX-License-Identifier: Apache-2.0 */
/* An auditor of the user's own, with a libc of its own. */
#include <link.h>
#include <unistd.h>

unsigned la_version(unsigned version)
{
    return write(STDOUT_FILENO, "onlooker\n", 9) > 0 ? version : 0;
}
