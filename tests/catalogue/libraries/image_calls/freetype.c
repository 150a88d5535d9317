/* SPDX-License-Identifier: Apache-2.0 */
#include "calls.h"

#include <ft2build.h>

#include <freetype/freetype.h>
#include <freetype/ftoutln.h>

enum { SIDE = 64 };

static unsigned long fill(FT_Stream stream, unsigned long at, unsigned char *buffer,
                          unsigned long count)
{
    const struct file *file = stream->descriptor.pointer;
    size_t left = at < file->size ? file->size - at : 0, size = count < left ? count : left;

    if (size)
        memcpy(buffer, file->bytes + at, size);
    return size;
}

static void closed(FT_Stream stream)
{
    report("closed", (long)stream->pos);
}

static void finished(void *face)
{
    report("finished", ((FT_Face)face)->num_glyphs);
}

static int line(const FT_Vector *to, void *points)
{
    ++*(long *)points;
    canvas[(to->x ^ to->y) & 0xffff]++;
    return 0;
}

static int conic(const FT_Vector *control, const FT_Vector *to, void *points)
{
    return line(control, points) | line(to, points);
}

static int cubic(const FT_Vector *first, const FT_Vector *second, const FT_Vector *to, void *points)
{
    return line(first, points) | conic(second, to, points);
}

static void paint(int y, int count, const FT_Span *spans, void *unused)
{
    (void)unused;
    for (int at = 0; at < count; at++)
        canvas[(y * SIDE + spans[at].x) & 0xffff] = spans[at].coverage;
}

static void draw(FT_Library library, FT_Outline *outline)
{
    static const FT_Outline_Funcs steps = {line, line, conic, cubic, 0, 0};
    FT_Bitmap bitmap = {SIDE, SIDE, SIDE, canvas, 256, FT_PIXEL_MODE_GRAY, 0, NULL};
    FT_Raster_Params direct = {.flags = FT_RASTER_FLAG_AA | FT_RASTER_FLAG_DIRECT};
    long points = 0;

    FT_Outline_Translate(outline, 100, 300);
    FT_Outline_Decompose(outline, &steps, &points);
    report("points", points);
    report("bitmap", FT_Outline_Get_Bitmap(library, outline, &bitmap));
    direct.gray_spans = paint;
    report("spans", FT_Outline_Render(library, outline, &direct));
}

void use(const struct file *file)
{
    FT_StreamRec stream = {.size = file->size, .read = fill, .close = closed};
    FT_Open_Args arguments = {.flags = FT_OPEN_STREAM, .stream = &stream};
    FT_Library library;
    FT_Face face;

    stream.descriptor.pointer = (void *)file;
    if (FT_Init_FreeType(&library))
        return;
    if (!FT_Open_Face(library, &arguments, 0, &face)) {
        face->generic.finalizer = finished;
        if (!FT_Set_Pixel_Sizes(face, 0, 40) && !FT_Load_Char(face, '&', FT_LOAD_DEFAULT))
            draw(library, &face->glyph->outline);
        FT_Done_Face(face);
    }
    FT_Done_FreeType(library);
}
