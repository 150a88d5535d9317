/* SPDX-License-Identifier: Apache-2.0 */
/* calls LIBRARY FILE: takes the file through the functions that the catalogue's programs leave out.
 */
#define ZSTD_STATIC_LINKING_ONLY
#include <archive.h>
#include <archive_entry.h>
#include <brotli/decode.h>
#include <brotli/encode.h>
#include <bzlib.h>
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>
#include <zlib.h>
#include <zstd.h>

#define SIZE 6000
#define ROOM (2 * SIZE)
#define CHECK(condition) check(condition, #condition)

static unsigned char plain[SIZE], packed[ROOM], unpacked[ROOM];

static void check(int holds, const char *text)
{
    printf("%s: %s\n", holds ? "ok" : "FAILED", text);
    if (!holds)
        exit(1);
}

static int came_back(size_t size)
{
    int same = size == SIZE && memcmp(unpacked, plain, SIZE) == 0;
    memset(unpacked, 0, ROOM);
    return same;
}

static void zlib_headers(void)
{
    unsigned char name[16], extra[16];
    gz_header written = {.name = (Bytef *)"walls", .extra = (Bytef *)"abc", .extra_len = 3};
    gz_header read = {.name = name, .name_max = 16, .extra = extra, .extra_max = 16};
    z_stream packer = {.next_in = plain, .avail_in = SIZE, .next_out = packed, .avail_out = ROOM};
    CHECK(deflateInit2(&packer, 6, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY) == Z_OK);
    CHECK(deflateSetHeader(&packer, &written) == Z_OK);
    CHECK(deflate(&packer, Z_FINISH) == Z_STREAM_END && deflateEnd(&packer) == Z_OK);

    z_stream stream = {.next_in = packed, .avail_in = ROOM, .next_out = unpacked, .avail_out = 100};
    CHECK(inflateInit2(&stream, 31) == Z_OK && inflateGetHeader(&stream, &read) == Z_OK);
    CHECK(inflate(&stream, Z_NO_FLUSH) == Z_OK && read.done == 1 && read.comment == NULL);
    CHECK(read.name == name && !strcmp((char *)name, "walls") && !memcmp(extra, "abc", 3));
    static unsigned char window[32768];
    unsigned size;
    CHECK(inflateGetDictionary(&stream, window, &size) == Z_OK && !memcmp(window, plain, size));
    stream.avail_out = ROOM - 100;
    CHECK(inflate(&stream, Z_FINISH) == Z_STREAM_END && came_back(stream.total_out));
    CHECK(inflateEnd(&stream) == Z_OK);
}

static void zlib(void)
{
    zlib_headers();
    uLong size = ROOM, room = ROOM;
    CHECK(compress(packed, &size, plain, SIZE) == Z_OK);
    CHECK(uncompress2(unpacked, &room, packed, &size) == Z_OK && came_back(room));

    gzFile file = gzopen("made.gz", "wb");
    CHECK(gzprintf(file, "%d %s\n", 7, "keys") == 7 && gzwrite(file, plain, SIZE) == SIZE);
    CHECK(gzclose(file) == Z_OK);
    char line[400];
    int error;
    file = gzopen("made.gz", "rb");
    CHECK(gzgetc(file) == '7' && gzgetc(file) == ' ');
    CHECK(gzgets(file, line, sizeof line) == line && !strcmp(line, "keys\n"));
    CHECK(came_back(gzread(file, unpacked, ROOM)) && gzseek(file, 7, SEEK_SET) == 7);
    CHECK(came_back(10 * gzfread(unpacked, 10, ROOM / 10, file)));
    CHECK(!*gzerror(file, &error) && error == Z_OK && gzclose(file) == Z_OK);
}

static void lzma(void)
{
    size_t size = 0, in = 0, out = 0;
    uint64_t limit = UINT64_MAX;
    CHECK(!lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, plain, SIZE, packed, &size, ROOM));
    CHECK(!lzma_stream_buffer_decode(&limit, 0, NULL, packed, &in, size, unpacked, &out, ROOM));
    CHECK(in == size && came_back(out));

    lzma_stream_flags flags;
    CHECK(!lzma_stream_footer_decode(&flags, packed + size - LZMA_STREAM_HEADER_SIZE));
    lzma_index *index = NULL;
    lzma_stream stream = LZMA_STREAM_INIT;
    CHECK(!lzma_index_decoder(&stream, &index, limit));
    stream.next_in = packed + size - LZMA_STREAM_HEADER_SIZE - flags.backward_size;
    stream.avail_in = flags.backward_size;
    CHECK(lzma_code(&stream, LZMA_RUN) == LZMA_STREAM_END && lzma_index_block_count(index) == 1);
    lzma_index_iter place;
    lzma_index_iter_init(&place, index);
    CHECK(!lzma_index_iter_locate(&place, 100));

    const uint8_t *header = packed + place.block.compressed_file_offset;
    lzma_filter filters[LZMA_FILTERS_MAX + 1];
    lzma_block block = {.check = flags.check, .filters = filters};
    block.header_size = lzma_block_header_size_decode(*header);
    CHECK(!lzma_block_header_decode(&block, NULL, header) && !lzma_block_decoder(&stream, &block));
    stream.next_in = header + block.header_size;
    stream.avail_in = place.block.total_size - block.header_size;
    stream.next_out = unpacked;
    stream.avail_out = ROOM;
    CHECK(lzma_code(&stream, LZMA_RUN) == LZMA_STREAM_END && came_back(block.uncompressed_size));
    lzma_filters_free(filters, NULL);
    lzma_index_end(index, NULL);
    lzma_end(&stream);
}

static void bz2(void)
{
    unsigned size = ROOM, room = ROOM;
    CHECK(!BZ2_bzBuffToBuffCompress((char *)packed, &size, (char *)plain, SIZE, 1, 0, 0));
    CHECK(!BZ2_bzBuffToBuffDecompress((char *)unpacked, &room, (char *)packed, size, 1, 0));
    CHECK(came_back(room));
    BZFILE *file = BZ2_bzopen("made.bz2", "w1");
    CHECK(BZ2_bzwrite(file, plain, SIZE) == SIZE);
    BZ2_bzclose(file);
    file = BZ2_bzopen("made.bz2", "r");
    CHECK(came_back(BZ2_bzread(file, unpacked, ROOM)));
    BZ2_bzclose(file);
}

static void *allocate(void *opaque, size_t size)
{
    return malloc(size);
}

static void release(void *opaque, void *block)
{
    free(block);
}

static void zstd(void)
{
    /* The blocks are small, so that each refers to those before it. */
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(packer, ZSTD_c_windowLog, 11);
    size_t size = ZSTD_compress2(packer, packed, ROOM, plain, SIZE);
    ZSTD_freeCCtx(packer);
    ZSTD_frameHeader header;
    CHECK(!ZSTD_getFrameHeader(&header, packed, size) && header.frameContentSize == SIZE);
    CHECK(came_back(ZSTD_decompress(unpacked, ROOM, packed, size)));
    CHECK(ZSTD_isError(ZSTD_decompress(unpacked, ROOM, packed, size / 2)));

    ZSTD_DCtx *context = ZSTD_createDCtx_advanced((ZSTD_customMem){allocate, release, NULL});
    for (int stable = 0; stable < 2; stable++) {
        CHECK(!ZSTD_DCtx_setParameter(context, ZSTD_d_stableOutBuffer, stable));
        ZSTD_inBuffer in = {packed, 0, 0};
        ZSTD_outBuffer out = {unpacked, ROOM, 0};
        size_t left = 1;
        while (left && !ZSTD_isError(left)) {
            in.size += 100;
            left = ZSTD_decompressStream(context, &out, &in);
        }
        CHECK(came_back(out.pos));
    }

    size_t in = 0, out = 0;
    ZSTD_decompressBegin(context);
    for (size_t next; (next = ZSTD_nextSrcSizeToDecompress(context)); in += next)
        out += ZSTD_decompressContinue(context, unpacked + out, ROOM - out, packed + in, next);
    CHECK(came_back(out));
    ZSTD_freeDCtx(context);
}

static void brotli(void)
{
    size_t size = ROOM, room = ROOM;
    CHECK(BrotliEncoderCompress(2, 16, BROTLI_MODE_GENERIC, SIZE, plain, &size, packed));
    CHECK(BrotliDecoderDecompress(size, packed, &room, unpacked) && came_back(room));

    BrotliDecoderState *state = BrotliDecoderCreateInstance(allocate, release, NULL);
    const uint8_t *next = packed;
    room = 0;
    BrotliDecoderDecompressStream(state, &size, &next, &room, NULL, NULL);
    const uint8_t *output = BrotliDecoderTakeOutput(state, &room);
    CHECK(room == SIZE && !memcmp(output, plain, SIZE));
    BrotliDecoderDestroyInstance(state);
}

static void yaml(void)
{
    FILE *file = tmpfile();
    fputs("walls: [1, {keys: 2}]\n", file);
    rewind(file);
    yaml_parser_t parser;
    yaml_document_t document;
    CHECK(yaml_parser_initialize(&parser));
    yaml_parser_set_input_file(&parser, file);
    CHECK(yaml_parser_load(&parser, &document));
    CHECK(yaml_document_get_root_node(&document)->type == YAML_MAPPING_NODE);
    yaml_parser_delete(&parser);
    fclose(file);

    yaml_emitter_t emitter;
    size_t size;
    CHECK(yaml_emitter_initialize(&emitter));
    yaml_emitter_set_output_string(&emitter, unpacked, ROOM, &size);
    CHECK(yaml_emitter_dump(&emitter, &document) && yaml_emitter_close(&emitter));
    yaml_emitter_delete(&emitter);
    CHECK(size == 22 && !strcmp((char *)unpacked, "walls: [1, {keys: 2}]\n"));
}

static la_ssize_t give_a_piece(struct archive *archive, void *position, const void **piece)
{
    size_t *at = position;
    *piece = packed + *at;
    *at += 100;
    return *at <= ROOM ? 100 : 0;
}

static void archive(void)
{
    size_t size;
    struct archive *writer = archive_write_new();
    archive_write_set_format_cpio_newc(writer);
    archive_write_add_filter_lz4(writer);
    CHECK(archive_write_open_memory(writer, packed, ROOM, &size) == ARCHIVE_OK);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, "walls");
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, SIZE);
    CHECK(!archive_write_header(writer, entry) && archive_write_data(writer, plain, SIZE) == SIZE);
    archive_entry_free(entry);
    CHECK(archive_write_free(writer) == ARCHIVE_OK && size > 0);

    size_t position = 0;
    struct archive *reader = archive_read_new();
    archive_read_support_filter_lz4(reader);
    archive_read_support_format_all(reader);
    CHECK(archive_read_open(reader, &position, NULL, give_a_piece, NULL) == ARCHIVE_OK);
    CHECK(!archive_read_next_header(reader, &entry) && archive_entry_stat(entry)->st_size == SIZE);
    CHECK(came_back(archive_read_data(reader, unpacked, ROOM)));
    CHECK(archive_read_free(reader) == ARCHIVE_OK);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"zlib", zlib},     {"lzma", lzma}, {"bz2", bz2},        {"zstd", zstd},
                 {"brotli", brotli}, {"yaml", yaml}, {"archive", archive}};
    FILE *file = count == 3 ? fopen(words[2], "rb") : NULL;
    if (!file || fread(plain, SIZE, 1, file) != 1)
        return 2;
    fclose(file);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strcmp(words[1], parts[i].name) == 0) {
            parts[i].run();
            return 0;
        }
    return 2;
}
