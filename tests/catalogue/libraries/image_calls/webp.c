/* SPDX-License-Identifier: Apache-2.0 */
#include "calls.h"

#include <webp/decode.h>

enum { STRIDE = 512, PLANE = CANVAS / 4, PIECE = 500 };

static void feed(const struct file *file, const char *step, WebPIDecoder *decoder)
{
    VP8StatusCode status = VP8_STATUS_SUSPENDED;
    int rows = 0;

    for (size_t at = 0; decoder && status == VP8_STATUS_SUSPENDED && at < file->size; at += PIECE) {
        size_t left = file->size - at;

        status = WebPIAppend(decoder, file->bytes + at, left < PIECE ? left : PIECE);
    }
    WebPIDecodedArea(decoder, NULL, NULL, NULL, &rows);
    report(step, 10L * rows + status);
    WebPIDelete(decoder);
}

static void configure(WebPDecoderConfig *config, WEBP_CSP_MODE mode)
{
    if (!WebPInitDecoderConfig(config))
        return;
    config->output.colorspace = mode;
    config->output.is_external_memory = 1;
    config->options.flip = 1;
    if (WebPIsRGBMode(mode)) {
        config->output.u.RGBA = (WebPRGBABuffer){canvas, STRIDE, CANVAS};
        return;
    }
    config->output.u.YUVA = (WebPYUVABuffer){canvas,
                                             canvas + PLANE,
                                             canvas + 2L * PLANE,
                                             canvas + 3L * PLANE,
                                             STRIDE,
                                             STRIDE,
                                             STRIDE,
                                             STRIDE,
                                             PLANE,
                                             PLANE,
                                             PLANE,
                                             PLANE};
}

void use(const struct file *file)
{
    WebPDecoderConfig config;

    report("into", WebPDecodeBGRAInto(file->bytes, file->size, canvas, CANVAS, STRIDE) == canvas);
    configure(&config, MODE_RGB);
    report("packed", WebPDecode(file->bytes, file->size, &config));
    configure(&config, MODE_YUVA);
    report("planes", WebPDecode(file->bytes, file->size, &config));

    configure(&config, MODE_RGB);
    config.options.use_cropping = 1;
    config.options.crop_width = config.options.crop_height = 16;
    feed(file, "kept config", WebPIDecode(NULL, 0, &config));
    configure(&config, MODE_YUVA);
    feed(file, "kept planes", WebPINewDecoder(&config.output));
    feed(file, "kept buffer", WebPINewRGB(MODE_RGBA, canvas, CANVAS, STRIDE));
}
