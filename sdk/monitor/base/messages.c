/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/messages.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/string.h"

#include <linux/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#define COMM_SIZE 16

void kw_say(const char *separator, const char *format, va_list arguments, const char *code,
            uintptr_t offset)
{
    char comm[COMM_SIZE] = "";
    char line[1024];
    size_t room = sizeof(line) - 1;
    kw_syscall(SYS_prctl, PR_GET_NAME, comm);
    size_t length = kw_format(line, room, "keywall: %s[%lu]%s", comm,
                              (unsigned long)kw_syscall(SYS_getpid), separator);
    length += kw_vformat(line + length, room - length, format, arguments);
    if (code && *code)
        length += kw_format(line + length, room - length, " from %s+0x%lx", code, offset);
    else if (code && offset)
        length += kw_format(line + length, room - length, " from 0x%lx", offset);
    line[length++] = '\n';
    kw_syscall(SYS_write, 2, line, length);
}

void kw_send_datagram(const struct kw_report_header *report)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!kw_fixed.grant->report_socket.count)
        return;
    kw_copy_text(address.sun_path, sizeof(address.sun_path),
                 kw_strings_first(kw_fixed.grant->report_socket));
    /* A new socket each time, since programs close descriptors that they don't know. */
    long socket = kw_syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (kw_failed(socket))
        return;
    kw_syscall(SYS_sendto, socket, report, report->size, MSG_NOSIGNAL, &address, sizeof(address));
    kw_syscall(SYS_close, socket);
}

void kw_die(int signal, bool core_file)
{
    uint64_t fatal[4] = {0}; /* The kernel's struct sigaction. */
    uint64_t mask = 1UL << (signal - 1);
    if (!core_file)
        kw_syscall(SYS_prctl, PR_SET_DUMPABLE, 0);
    kw_syscall(SYS_rt_sigaction, signal, fatal, 0, sizeof(mask));
    kw_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &mask, 0, sizeof(mask));
    kw_syscall(SYS_tgkill, kw_syscall(SYS_getpid), kw_syscall(SYS_gettid), signal);
    /* A filter may refuse those calls, and a namespace's init ignores its own signals. */
    for (;;)
        kw_syscall(SYS_exit_group, 128 + signal);
}

void kw_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kw_say(": ", format, arguments, NULL, 0);
    va_end(arguments);
}

void kw_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kw_say(": ", format, arguments, NULL, 0);
    va_end(arguments);
    for (;;)
        kw_syscall(SYS_exit_group, KW_EXIT_REFUSED);
}

bool kw_ask_hooks(enum kw_hook_call call, uint64_t *answer)
{
    uint64_t bytes = 0;
    for (unsigned byte = 0; byte < sizeof(bytes); byte++) {
        unsigned long value = -kw_syscall(SYS_prctl, KW_PRCTL, call, byte);
        if (value - KW_ANSWER_BYTE > UINT8_MAX)
            return false;
        bytes |= (value - KW_ANSWER_BYTE) << 8 * byte;
    }
    *answer = bytes;
    return true;
}
