/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_TESTS_CATALOGUE_CALLS_H
#define KEYWALL_TESTS_CATALOGUE_CALLS_H

#include <stddef.h>
#include <stdint.h>

struct file {
    const char *name;
    uint8_t *bytes;
    size_t size;
};

/* Memory of the program's for results. It starts with a pattern, so that stray writes show. */
enum { CANVAS = 256 << 10 };
extern uint8_t canvas[CANVAS];

/* Prints the status and a checksum of the canvas, and paints the pattern again. */
void report(const char *step, long status);

/* Each program has one. */
void use(const struct file *file);

#endif
