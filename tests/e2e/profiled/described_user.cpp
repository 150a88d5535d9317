// SPDX-License-Identifier: Apache-2.0
#include <pthread.h>

#include <csetjmp>
#include <cstdint>

#include "tests/e2e/profiled/described.h"
#include "tests/e2e/subject/scenario.h"

namespace {

// More than a domain has stacks, so a way out that leaks one runs out.
constexpr long many = 9000;

long read_secret(long /*unused*/)
{
    printf("%lx\n", *described_secret());
    return 0;
}

long descend(long depth)
{
    return depth != 0 ? described_visit(descend, depth - 1) : 0;
}

void (*leave)();

long leave_from_depth(long depth)
{
    if (depth == 0)
        leave();
    return described_visit(leave_from_depth, depth - 1);
}

} // namespace

SCENARIO(callback_reads)
{
    described_visit(read_secret, 0);
}

SCENARIO(field_callback_reads)
{
    static const described_methods methods{3, read_secret};
    described_keep(&methods);
    described_visit_kept(0);
}

SCENARIO(callbacks)
{
    static const described_methods methods{3, descend};
    described_keep(&methods);
    printf("%ld %ld\n", descend(40), described_visit_kept(5));
    printf("%ld\n", described_visit_late(1, 2, 3, 4, 5, 6, 1.5, [](double scale, long sum) {
               return scale * static_cast<double>(sum);
           }));
    printf("%ld\n", described_ask([](const char *question, char *reply, size_t size) {
               REQUIRE(snprintf(reply, size, "%d", printf("%s\n", question)) > 0);
           }));
}

SCENARIO(returned)
{
    for (long number = 1; number < 1000; number *= 11)
        puts(described_name(number));
}

SCENARIO(public_block)
{
    volatile long *block = described_public();
    *block = *block + 7;
    printf("%ld\n", *block);
    free(const_cast<long *>(block));
}

SCENARIO(free_private)
{
    for (long i = 0; i < many; i++) {
        void *grown = realloc(described_private_text(), 1000);
        REQUIRE(grown != nullptr);
        free(grown);
    }
    puts("freed");
}

SCENARIO(hook)
{
    described_stream stream{malloc, nullptr};
    described_open(&stream);
    printf("%lx\n", *stream.state);
}

SCENARIO(operator_new)
{
    delete objects_new();
    printf("%lx\n", *objects_new());
}

// NOLINTBEGIN(cert-err52-cpp): longjmp is what this tests.
SCENARIO(jump)
{
    static jmp_buf target;
    static long jumps;
    leave = [] { longjmp(target, 1); };
    jumps += setjmp(target);
    if (jumps < many)
        leave_from_depth(2);
    printf("jumped %ld\n", descend(3));
    read_secret(0);
}
// NOLINTEND(cert-err52-cpp)

SCENARIO(exception)
{
    long caught = 0;
    leave = [] { throw 1L; };
    for (long i = 0; i < 200; i++) {
        try {
            leave_from_depth(2);
        } catch (const long &thrown) {
            caught += thrown;
        }
    }
    printf("caught %ld, cleaned up %ld\n", caught, described_cleanups());
    read_secret(0);
}

SCENARIO(thread_exit)
{
    static long status = 7;
    leave = [] { pthread_exit(&status); };
    const auto body = [](void *) -> void * {
        leave_from_depth(2);
        return nullptr;
    };
    pthread_t thread{};
    void *result = nullptr;
    REQUIRE(pthread_create(&thread, nullptr, body, nullptr) == 0);
    REQUIRE(pthread_join(thread, &result) == 0 && result == &status);
    printf("cleaned up %ld\n", described_cleanups());
    read_secret(0);
}

SCENARIO(read_often)
{
    const volatile long *secret = described_secret();
    long sum = 0;
    for (long i = 0; i < strtol(argument, nullptr, 10); i++)
        sum += *secret & 1;
    printf("%ld\n", sum);
}
