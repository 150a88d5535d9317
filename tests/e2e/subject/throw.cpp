/* SPDX-License-Identifier: Apache-2.0 */
/* Throws through libsubject.so, then reads its secret to show whose rights are left. */
extern "C" {
#include "tests/e2e/subject/subject.h"
}

#include <cstdio>

static long throw_it(long value)
{
    throw value;
}

int main()
{
    long total = 0;
    for (long i = 0; i < 300; i++) {
        try {
            subject_call_back(throw_it, i);
        } catch (long value) {
            total += value;
        }
    }
    std::printf("caught %ld\n", total);
    (void)std::fflush(stdout);
    std::printf("%lx\n", *subject_secret("heap"));
}
