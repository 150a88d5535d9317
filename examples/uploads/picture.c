/* SPDX-License-Identifier: Apache-2.0 */
/* The decoder has two bugs on purpose. */
#include "picture.h"

#include <stdlib.h>
#include <string.h>

#define HEADER 3

struct picture_decoder {
    size_t made;
};

struct picture_decoder *picture_open(void)
{
    return calloc(1, sizeof(struct picture_decoder));
}

long picture_decode(struct picture_decoder *decoder, const unsigned char *file, size_t size,
                    unsigned char *pixels, size_t room)
{
    for (size_t at = 0; at + HEADER < size;) {
        size_t count = file[at + 1] | (size_t)file[at + 2] << 8;
        if (file[at] == 'R') {
            /* The overflow: nothing compares the count with the room. */
            memset(pixels + decoder->made, file[at + HEADER], count);
            at += HEADER + 1;
        } else if (file[at] == 'L' && decoder->made + count <= room) {
            /* The over-read: nothing compares it with the file's size. */
            memcpy(pixels + decoder->made, file + at + HEADER, count);
            at += HEADER + count;
        } else {
            return -1;
        }
        decoder->made += count;
    }
    return (long)decoder->made;
}

void picture_close(struct picture_decoder *decoder)
{
    free(decoder);
}
