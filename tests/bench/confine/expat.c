/* SPDX-License-Identifier: Apache-2.0 */
/* Copies out each name, attribute and piece of text, as a program that builds a tree would. */
#include "decode.h"

#include <expat.h>
#include <string.h>

static void text(void *cursor, const char *bytes, int size)
{
    uint8_t **next = cursor;

    memcpy(*next, bytes, (size_t)size);
    *next += size;
}

static void end(void *cursor, const char *name)
{
    text(cursor, name, (int)strlen(name));
}

static void start(void *cursor, const char *name, const char **attributes)
{
    end(cursor, name);
    while (*attributes)
        end(cursor, *attributes++);
}

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    uint8_t *next = output;

    XML_SetUserData(parser, &next);
    XML_SetElementHandler(parser, start, end);
    XML_SetCharacterDataHandler(parser, text);
    enum XML_Status status = XML_Parse(parser, (const char *)input, (int)size, 1);

    XML_ParserFree(parser);
    return status == XML_STATUS_OK ? (size_t)(next - output) : 0;
}
