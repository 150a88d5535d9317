# Every key, rule and word of version 2. Only the rules for compress() are meant to be right.
version: 2
fits: [1]
entries: [zlibVersion, "compressB*", zlibOfAnotherVersion]
optional: ["zlibOf*"]
lends: [stdin, stdout, stderr, exit]
reads-files: [/nonexistent/read/]
writes-files: ["/nonexistent/*.gz"]
path-suffixes: [-journal]
structs:
  stream:
    size: 112
    state: state
    cleanup: inflateEnd
    fields:
      next_in: 0 in avail_in
      avail_in: 8 u32
      next_out: 24 cursor avail_out unchecked
      avail_out: 32 u32
      state: [56 _, fixed]
      zalloc: 64 hook
      zfree: 72 callback reader
  header:
    size: 80
    fields: {file: 4 descriptor, name: 40 out name.max kept by parameter(1), name.max: 48 i32}
  window: {size: 32768, state: unknown}
  plain: {size: 8, state: none, unchecked: true}
callbacks:
  reader: {stream: out stream, buffer: out length, length: u32}
functions:
  compress: {dest: out *size, size: out u64, source: in length, length: u64}
  uncompress: {dest: _, size: out u64}
  "inflate, deflateP*": {stream: out stream}
  inflateCopy: {dest: out stream without next_in from source, source: in stream only zalloc}
  inflateEnd: {stream: [out stream, ends]}
  inflateGetHeader: {stream: _, header: out header kept by stream}
  inflateBackInit_: {stream: remember result, bits: i32*, window: out window kept, returns: i32}
  inflateBack: {stream: in stream, read: callback reader, rows: rows stream->avail_in of 0x10}
  inflateGetDictionary:
    stream: _
    data: out remembered(stream) from 1 unchecked upto result
    size: out pointer unchecked whole when stream != 0 && !(i8(stream + 1) in (1, -2))
  gzopen: {path: [path kept, written path when *mode == 119], mode: u8*}
  gzdopen: {file: descriptor, other: stream, returns: scratch 200}
  gzread:
    file: out plain
    next: pointer to cursor compressBound(length) / 2
    length: u16
    last: "pointer at 8 to out length > 4 ? length - 4 : length & 3 | 1"
protect:
  functions: {zError: {returns: string}}
