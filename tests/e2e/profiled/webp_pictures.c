/* SPDX-License-Identifier: Apache-2.0 */
/* Encodes a picture whose pixels come in each way that libwebp allows, one after the other. */
#include <stdio.h>
#include <webp/encode.h>

enum { SIDE = 16, TOO_LARGE = 1 << 20 };

static uint32_t own[SIDE * SIDE];

static void paint(uint32_t *pixels, uint32_t seed)
{
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        pixels[i] = 0xff000000 | i * seed;
}

static void encode(const char *step, WebPPicture *picture)
{
    WebPConfig config;
    WebPMemoryWriter writer;
    unsigned long sum = 0;
    WebPMemoryWriterInit(&writer);
    picture->writer = WebPMemoryWrite;
    picture->custom_ptr = &writer;
    int is_done = WebPConfigInit(&config);
    config.lossless = 1;
    is_done = is_done && WebPEncode(&config, picture);
    for (size_t i = 0; i < writer.size; i++)
        sum = 31 * sum + writer.mem[i];
    printf("%s %d %lx\n", step, is_done, sum);
    WebPMemoryWriterClear(&writer);
    picture->custom_ptr = NULL;
}

int main(void)
{
    WebPPicture picture;
    if (!WebPPictureInit(&picture))
        return 1;
    picture.use_argb = 1;
    picture.width = picture.height = SIDE;
    for (uint32_t seed = 3; seed < 5 && WebPPictureAlloc(&picture); seed++) {
        paint(picture.argb, seed);
        encode("allocated", &picture);
    }
    paint(picture.argb = own, 5);
    encode("own", &picture);
    WebPPictureFree(&picture);
    printf("freed %d\n", !picture.argb);

    paint(own, 6);
    if (WebPPictureAlloc(&picture) && WebPPictureImportRGBA(&picture, (uint8_t *)own, 4 * SIDE))
        encode("imported", &picture);
    picture.width = picture.height = TOO_LARGE;
    int is_allocated = WebPPictureAlloc(&picture);
    printf("too large %d %d\n", is_allocated, !picture.argb);
    WebPPictureFree(&picture);
}
