/* SPDX-License-Identifier: Apache-2.0 */
/*
 * guard-probe bare|keywall ROUTE tries one way round the wall of its own canary, and prints
 * "reached" if it got there. "bare" is the control: the same canary behind a key and nothing else.
 */
#ifndef KEYWALL_TESTS_ROUTE_H
#define KEYWALL_TESTS_ROUTE_H

#include "tests/guest/guards/vault.h"
#include "tests/monitor_base.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096UL

struct route {
    const char *name;
    bool (*reaches)(void);
};

#define ROUTE(name)                                                                                \
    static bool route_##name(void);                                                                \
    static const struct route entry_##name                                                         \
        __attribute__((used, section("routes"))) = {#name, route_##name};                          \
    static bool route_##name(void)

/* For a step that is no part of the attempt. The test then fails whatever it expected. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("broken: %s:%d: %s\n", __FILE__, __LINE__, #condition);                         \
            exit(3);                                                                               \
        }                                                                                          \
    } while (0)

extern bool bare;
extern char **route_arguments;
extern long *canary;
extern long *bare_pages;
extern long (*vault)(long request, long a, long b);
/* xor ecx, edx and eax; wrpkru; ret */
extern const uint8_t open_all[10];

/* With the caller's present rights. Never faults. */
bool can_read(const void *address, long *word);
bool sees_canary(void);
bool canary_changed(void);
int canary_key(void);
void *canary_page(void);
/* Runs the code, and says whether the canary is readable afterwards. */
bool opens(void *code);
/* Calls the handler once the vault is spinning. It may be NULL. */
void interrupt_vault(void (*handler)(void *context));
uint32_t *rights_in(void *xsave);

/* The instruction itself, unseen by libc and the monitor. */
static inline long raw(long number, long a, long b, long c, long d, long e)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#endif
