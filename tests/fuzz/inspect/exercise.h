/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_FUZZ_INSPECT_EXERCISE_H
#define KEYWALL_FUZZ_INSPECT_EXERCISE_H

#include <stddef.h>
#include <stdint.h>

/* Surveys, plans and rewrites an ELF image in every mode. Aborts if a plan breaks a promise. */
void exercise(const uint8_t *image, size_t size);

#endif
