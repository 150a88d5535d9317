/* SPDX-License-Identifier: Apache-2.0 */
/* Parts of the interfaces of zlib and liblzma that neither xz nor Python uses. */
#include "tests/e2e/subject/scenario.h"

#include <lzma.h>
#include <string.h>
#include <zlib.h>

static unsigned char text[999], packed[999];

static void *allocate(void *opaque, unsigned count, unsigned size)
{
    return opaque == text ? calloc(count, size) : NULL;
}

static void release(__attribute__((unused)) void *opaque, void *block)
{
    free(block);
}

static void finish(z_stream *stream)
{
    REQUIRE(deflate(stream, Z_FINISH) == Z_STREAM_END && deflateEnd(stream) == Z_OK);
    printf("%lu %lx\n", stream->total_in, crc32(0, packed, stream->total_out));
}

static void copy_and_finish(z_stream *stream, z_stream *copy)
{
    REQUIRE(deflateInit(stream, 6) == Z_OK);
    stream->next_in = text;
    stream->next_out = packed;
    stream->avail_in = stream->avail_out = sizeof(text);
    REQUIRE(deflateCopy(copy, stream) == Z_OK);
    finish(copy);
    finish(stream);
}

/* Each end is right only the second time, so the stream must outlast the first. */
static void open_and_end(z_stream *stream)
{
    REQUIRE(inflateInit(stream) == Z_OK && deflateEnd(stream) == Z_STREAM_ERROR &&
            inflateEnd(stream) == Z_OK);
}

SCENARIO(streams)
{
    z_stream plain[2] = {0};
    z_stream hooked[2] = {{.zalloc = allocate, .zfree = release, .opaque = text}};
    copy_and_finish(&hooked[0], &hooked[1]);
    copy_and_finish(&plain[0], &plain[1]);
    for (size_t i = 0; i < 2; i++)
        REQUIRE(hooked[i].zalloc == allocate && hooked[i].zfree == release &&
                hooked[i].opaque == text);

    size_t count = strtoul(argument, NULL, 10);
    z_stream *many = calloc(count + 1, sizeof(*many));
    for (size_t i = 0; i < count; i++)
        open_and_end(&many[i]);
    free(many);
}

/* As nginx's: one block for each stream, which the program drops whole. */
struct pool {
    unsigned char *bytes;
    size_t used;
    size_t room;
    unsigned outstanding;
};

static void *draw(void *opaque, unsigned count, unsigned size)
{
    struct pool *pool = opaque;
    size_t bytes = ((size_t)count * size + 15) / 16 * 16;
    if (bytes > pool->room - pool->used)
        return NULL;
    pool->used += bytes;
    pool->outstanding++;
    return pool->bytes + pool->used - bytes;
}

static void give_back(void *opaque, void *block)
{
    struct pool *pool = opaque;
    REQUIRE((size_t)((unsigned char *)block - pool->bytes) < pool->used && pool->outstanding--);
}

static int start_in(z_stream *stream, struct pool *pool)
{
    *stream = (z_stream){.zalloc = draw, .zfree = give_back, .opaque = pool};
    int status = deflateInit(stream, 6);
    stream->next_in = text;
    stream->avail_in = sizeof(text);
    stream->next_out = packed;
    stream->avail_out = sizeof(packed);
    return status == Z_OK ? deflate(stream, Z_NO_FLUSH) : status;
}

/* One stream outlives many that are dropped, each at another place in the same memory. */
SCENARIO(pools)
{
    static _Alignas(16) unsigned char memory[2][400 << 10];
    struct pool lasting = {memory[0], 0, sizeof(*memory), 0};
    z_stream stream;
    REQUIRE(start_in(&stream, &lasting) == Z_OK);
    z_stream saved = stream;
    for (size_t round = 0; round < 300; round++) {
        struct pool dropped = {memory[1], round * 4112 % (100 << 10), sizeof(*memory), 0};
        REQUIRE(start_in(&stream, &dropped) == Z_OK);
    }
    struct pool small = {memory[1], 0, 100 << 10, 0};
    REQUIRE(start_in(&stream, &small) == Z_MEM_ERROR && small.outstanding == 0);
    stream = saved;
    finish(&stream);
    printf("%zu %u\n", lasting.used, lasting.outstanding);
}

SCENARIO(pool_state)
{
    static _Alignas(16) unsigned char memory[400 << 10];
    struct pool pool = {memory, 0, sizeof(memory), 0};
    z_stream stream;
    REQUIRE(start_in(&stream, &pool) == Z_OK);
    printf("%d\n", memmem(memory, sizeof(memory), &(z_stream *){&stream}, sizeof(void *)) != NULL);
}

SCENARIO(gz)
{
    gzFile file = gzopen("t.gz", "w");
    REQUIRE(gzprintf(file, "%d%d%d%d%d%d%d%d%d%d%d%d%d%d %.1f", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11,
                     12, 13, 14, 1.5) > 0);
    REQUIRE(gzclose(file) == Z_OK);
    file = gzopen("t.gz", "r");
    REQUIRE(gzungetc('>', file) == '>');
    for (int byte; (byte = gzgetc(file)) >= 0;)
        putchar(byte);
    printf(" %ld %d [%s]\n", gztell(file), gzeof(file), gzerror(file, NULL));
    REQUIRE(gzclose(file) == Z_OK);
}

SCENARIO(gz_error)
{
    printf("%d\n", !gzerror(NULL, NULL));
}

static void show_filters(lzma_filter *filters)
{
    char *words;
    REQUIRE(lzma_str_from_filters(&words, filters, LZMA_STR_DECODER, NULL) == LZMA_OK);
    puts(words);
    free(words);
    lzma_filters_free(filters, NULL);
}

SCENARIO(filters)
{
    lzma_filter parsed[LZMA_FILTERS_MAX + 1], other[LZMA_FILTERS_MAX + 1];
    int position;
    REQUIRE(!lzma_str_to_filters("lzma2:dict=1MiB", &position, parsed, 0, NULL));
    REQUIRE(lzma_filters_copy(parsed, other, NULL) == LZMA_OK);
    show_filters(other);

    uint32_t size;
    REQUIRE(lzma_properties_size(&size, parsed) == LZMA_OK);
    REQUIRE(lzma_properties_encode(parsed, packed) == LZMA_OK);
    printf("%u %x\n", size, *packed);

    size_t written = 0, taken = 0;
    REQUIRE(lzma_filter_flags_encode(parsed, packed, &written, sizeof(packed)) == LZMA_OK);
    REQUIRE(lzma_filter_flags_decode(other, NULL, packed, &taken, written) == LZMA_OK);
    show_filters(other);

    written = 0;
    REQUIRE(lzma_stream_buffer_encode(parsed, LZMA_CHECK_NONE, NULL, text, sizeof(text), packed,
                                      &written, sizeof(packed)) == LZMA_OK);
    const uint8_t *header = packed + LZMA_STREAM_HEADER_SIZE;
    lzma_block block = {.header_size = lzma_block_header_size_decode(*header), .filters = other};
    REQUIRE(lzma_block_header_decode(&block, NULL, header) == LZMA_OK);
    printf("%lu ", block.uncompressed_size);
    show_filters(other);
}
