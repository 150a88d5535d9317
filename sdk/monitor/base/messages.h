/* SPDX-License-Identifier: Apache-2.0 */
/* The part of reporting that knows no domains, and which the arm64 monitor shares. */
#ifndef KEYWALL_MONITOR_BASE_MESSAGES_H
#define KEYWALL_MONITOR_BASE_MESSAGES_H

#include "sdk/abi/hook_calls.h"
#include "sdk/abi/report.h"
#include "sdk/monitor/base/sys.h"

#include <stdarg.h>

#define KW_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* One line on standard error: "keywall: program[pid]", the separator, the text, and any code. */
void kw_say(const char *separator, const char *format, va_list arguments, const char *code,
            uintptr_t offset);
/* To the grant's report socket, if it has one. */
void kw_send_datagram(const struct kw_report_header *report);

/* Says what the user should know, and carries on. */
void kw_warn(const char *format, ...) KW_PRINTF(1);

/* Says why the program can't be protected as its grant says, and exits with KW_EXIT_REFUSED. */
_Noreturn void kw_refuse(const char *format, ...) KW_PRINTF(1);
/* Ends the process by the signal's default action. */
_Noreturn void kw_die(int signal, bool core_file);

/* For the calls that answer a byte at a time. False without hooks, or if they match no policy. */
bool kw_ask_hooks(enum kw_hook_call call, uint64_t *answer);

#endif
