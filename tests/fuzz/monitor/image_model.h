/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_TESTS_FUZZ_MONITOR_IMAGE_MODEL_H
#define KEYWALL_TESTS_FUZZ_MONITOR_IMAGE_MODEL_H

#include "sdk/monitor/base/image.h"

/*
 * Describes a file, checks the description, and lays the file out. ASan then reports an access to
 * anything but the tables. False if it is no ELF file, or too large.
 */
bool image_load(struct kw_image *image, const void *file, size_t size);
void image_unload(const struct kw_image *image);

/* Reads every table in every way, and checks the answers against one another. */
void image_walk(const struct kw_image *image);
/* Changes the tables, as another thread could. */
void image_scramble(const struct kw_image *image, unsigned seed);

#endif
