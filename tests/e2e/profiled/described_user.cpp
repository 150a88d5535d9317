// SPDX-License-Identifier: Apache-2.0
#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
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

// Prints a 1 for each call that fails on an address: the library's, or else a wild one.
SCENARIO(system_calls)
{
    char *text = *argument != 0 ? reinterpret_cast<char *>(8) : described_private_text();
    std::array<int, 2> ends{};
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends.data()) == 0 && write(ends[0], "p", 1) == 1);
    iovec part{text, 1};
    msghdr message{};
    message.msg_iov = *argument != 0 ? reinterpret_cast<iovec *>(text) : &part;
    message.msg_iovlen = 1;
    struct stat status {};
    const auto show = [](long result) { printf("%d", result < 0 && errno == EFAULT ? 1 : 0); };
    show(access(text, R_OK));
    show(open(text, O_RDONLY));
    show(stat(text, &status));
    show(writev(ends[0], message.msg_iov, 1));
    show(sendmsg(ends[0], &message, 0));
    show(read(ends[1], text, 1));
}

SCENARIO(closed_path)
{
    puts(access(described_private_text(), F_OK) != 0 && errno == ENOENT ? "missing" : "failed");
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
