/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A toy picture format. Each record is a letter and a 16-bit count: 'R' and then a pixel to repeat,
 * or 'L' and then that many pixels.
 */
#ifndef PICTURE_H
#define PICTURE_H

#include <stddef.h>

struct picture_decoder;

struct picture_decoder *picture_open(void);
/* Returns the number of pixels, or -1. */
long picture_decode(struct picture_decoder *decoder, const unsigned char *file, size_t size,
                    unsigned char *pixels, size_t room);
void picture_close(struct picture_decoder *decoder);

#endif
