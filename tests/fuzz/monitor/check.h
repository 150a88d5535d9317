/* SPDX-License-Identifier: Apache-2.0 */
/* What the models, the fuzzers and the unit tests share. */
#ifndef KEYWALL_TESTS_FUZZ_MONITOR_CHECK_H
#define KEYWALL_TESTS_FUZZ_MONITOR_CHECK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
_Noreturn void check_failed(const char *file, int line, const char *condition);

/* Whether the action, run in a child, ends in kw_crash() with a message that has this text. */
bool crashes(void (*action)(void *), void *argument, const char *text);

/* A fuzzer's bytes. Past their end, every number is 0. */
struct input {
    const uint8_t *bytes;
    size_t size;
};

static inline uint64_t take_number(struct input *input, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width && input->size; i++, input->size--)
        number |= (uint64_t)*input->bytes++ << 8 * i;
    return number;
}

struct unit_test {
    const char *name;
    void (*run)(void);
};

/* Each runs in a process of its own. */
#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    static const struct unit_test entry_##name                                                     \
        __attribute__((used, section("unit_tests"))) = {#name, name};                              \
    static void name(void)

#endif
