/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/profiled/faulty.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static long result_at_start;

static long raw_call(long number, long a, long b)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(0L) : "rcx", "r11", "memory");
    return number;
}

static long made(long result)
{
    return result < 0 ? -errno : 1;
}

long faulty_act(const struct faulty_plan *plan)
{
    switch (plan->action) {
    case WRITE:
        *plan->target = *plan->target;
        return 1;
    case READ:
        return *plan->target;
    case OPEN:
        return made(open("/dev/null", O_RDONLY));
    case SOCKET:
        return made(socket(AF_INET, SOCK_STREAM, 0));
    case RAW_SOCKET: {
        long result = raw_call(SYS_socket, AF_INET, SOCK_STREAM);
        return result < 0 ? result : 1;
    }
    case MAP:
        return made(
            (long)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    case SIGNAL:
        return made(kill(getpid(), 0));
    default:
        return 0;
    }
}

__attribute__((constructor)) static void start(void)
{
    result_at_start = faulty_act(&faulty_plan_at_start);
}

long faulty_result_at_start(void)
{
    return result_at_start;
}

long faulty_unlisted(void)
{
    return 1;
}

void faulty_fill(char *buffer, size_t size, size_t count)
{
    (void)size;
    memset(buffer, 'x', count);
}

void faulty_advance(struct faulty_cursor *cursor, size_t count)
{
    memset(cursor->next, 'x', count);
    cursor->next += count;
    cursor->room -= count;
}

void faulty_skip(struct faulty_cursor *cursor, size_t count)
{
    cursor->next += count;
    cursor->room -= count;
}

void faulty_advance_fixed(struct faulty_cursor *cursor)
{
    cursor->next++;
}

void faulty_have_filled(void (*fill)(char *, size_t), char *buffer)
{
    fill(buffer, 4);
}

char *faulty_echo(char *bytes)
{
    return bytes;
}

__asm__(".globl faulty_clobber\n"
        ".type faulty_clobber, @function\n"
        "faulty_clobber:\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15\n"
        "mov $1, %\\r\n"
        ".endr\n"
        "std\n"
        "ret $64");

long faulty_spin(const volatile long *until_set)
{
    while (!*until_set) {
        if (raw_call(SYS_getpid, 0, 0) <= 0)
            return 0;
    }
    return raw_call(SYS_socket, AF_INET, SOCK_STREAM) < 0 ? -1 : 1;
}
