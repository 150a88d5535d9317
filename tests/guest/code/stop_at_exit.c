/* SPDX-License-Identifier: Apache-2.0 */
/* Preloaded, so that a test can read a short-lived program's memory after it has done its work. */
#include <signal.h>
#include <stdio.h>

__attribute__((destructor)) static void stop(void)
{
    (void)fflush(NULL);
    (void)raise(SIGSTOP);
}
