/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The guards: each closes one way round the keys. docs/security.md says what holds for each.
 * Numbers and names are both public, so neither changes, and a new guard goes at the end.
 */
#ifndef KEYWALL_ABI_GUARDS_H
#define KEYWALL_ABI_GUARDS_H

#define KW_GUARDS(GUARD)                                                                           \
    GUARD(1, KEY_SWITCHES, "key-switches")                                                         \
    GUARD(2, GATES, "gates")                                                                       \
    GUARD(3, REGISTERS, "registers")                                                               \
    GUARD(4, THREAD_IDENTITY, "thread-identity")                                                   \
    GUARD(5, NEW_CODE, "new-code")                                                                 \
    GUARD(6, CODE_FILES, "code-files")                                                             \
    GUARD(7, CODE_MOVES, "code-moves")                                                             \
    GUARD(8, DOMAIN_PAGES, "domain-pages")                                                         \
    GUARD(9, KEY_REUSE, "key-reuse")                                                               \
    GUARD(10, NEW_PAGES, "new-pages")                                                              \
    GUARD(11, DEBUGGING, "debugging")                                                              \
    GUARD(12, ASYNC_MEMORY, "async-memory")                                                        \
    GUARD(13, SET_MM, "set-mm")                                                                    \
    GUARD(14, DUMPS, "dumps")                                                                      \
    GUARD(15, SIGNAL_RETURN, "signal-return")                                                      \
    GUARD(16, SIGNAL_DELIVERY, "signal-delivery")                                                  \
    GUARD(17, RSEQ, "rseq")                                                                        \
    GUARD(18, NEW_THREADS, "new-threads")                                                          \
    GUARD(19, EXIT_WRITES, "exit-writes")                                                          \
    GUARD(20, SECCOMP, "seccomp")                                                                  \
    GUARD(21, OTHER_ABIS, "other-abis")                                                            \
    GUARD(22, MONITOR_CALLS, "monitor-calls")                                                      \
    GUARD(23, ARGUMENTS, "arguments")                                                              \
    GUARD(24, LIBC, "libc")                                                                        \
    GUARD(25, START_UP, "start-up")

#define KW_GUARD_NUMBER(number, symbol, name) KW_GUARD_##symbol = (number),
enum kw_guard { KW_GUARDS(KW_GUARD_NUMBER) KW_GUARD_END };

#define KW_GUARD_COUNT (KW_GUARD_END - 1)

/* Sets of guards are masks: KW_GUARD_BIT(GATES) | KW_GUARD_BIT(LIBC). */
#define KW_GUARD(number) (1U << (number))
#define KW_GUARD_BIT(symbol) KW_GUARD(KW_GUARD_##symbol)
#define KW_ALL_GUARDS (KW_GUARD(KW_GUARD_END) - KW_GUARD(1))

#endif
