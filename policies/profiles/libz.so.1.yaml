# SPDX-License-Identifier: Apache-2.0
version: 2
fits: [1.2, 1.3]

entries: ["adler32*", "crc32*", compressBound, get_crc_table, zError, zlibCompileFlags, zlibVersion,
          gzbuffer, gzclearerr, "gzclose*", gzdirect, gzeof, gzflush, gzfwrite, "gzgetc*",
          "gzoffset*", gzprintf, gzputc, gzputs, gzrewind, "gzseek*", gzsetparams, "gztell*",
          gzungetc, gzwrite]

# The first five are z_stream. Its buffers need not be set in a call that moves no data.
structs:
  deflating:
    size: 112
    state: state
    cleanup: deflateEnd
    unchecked: true
    fields: &busy
      next_in: 0 in avail_in
      avail_in: 8 u32
      next_out: 24 cursor avail_out unchecked
      avail_out: 32 u32
      state: 56 _
      zalloc: 64 hook
      zfree: 72 hook
      opaque: 80 hook
  inflating: {size: 112, state: state, cleanup: inflateEnd, unchecked: true, fields: *busy}
  idle_deflating:
    size: 112
    state: state
    cleanup: deflateEnd
    unchecked: true
    fields: &idle
      next_in: 0 fixed
      avail_in: 8 fixed
      next_out: 24 fixed
      avail_out: 32 fixed
      state: 56 _
      zalloc: 64 hook
      zfree: 72 hook
      opaque: 80 hook
  idle_inflating: {size: 112, state: state, cleanup: inflateEnd, unchecked: true, fields: *idle}
  back_inflating: {size: 112, state: state, cleanup: inflateBackEnd, unchecked: true, fields: *idle}
  gz_header:
    size: 80
    fields:
      extra: 24 out extra_max kept by parameter(1)
      extra_max: 36 u32
      name: 40 out name_max kept by parameter(1)
      name_max: 48 u32
      comment: 56 out comm_max kept by parameter(1)
      comm_max: 64 u32
  # All of inflateBack's output passes through it, which is too much to write in place.
  inflate_window: {size: 32768, state: unknown, unchecked: true}
  va_list: {size: 24, state: none, unchecked: true}

callbacks:
  in_func: {in_desc: _, buf: out pointer}

functions:
  "deflate, deflateParams": {strm: out deflating}
  "deflateInit_, deflateInit2_, deflateEnd, deflateBound, deflatePrime, deflateReset":
    {strm: out idle_deflating}
  "deflateResetKeep, deflateSetDictionary, deflateSetHeader, deflateTune":
    {strm: out idle_deflating}
  deflateCopy: {dest: out idle_deflating from source, source: out idle_deflating}
  deflatePending: {strm: out idle_deflating, pending: out u32, bits: out i32}
  deflateGetDictionary: {strm: out idle_deflating, dictionary: out 32768, dictLength: out u32}

  inflate: {strm: out inflating}
  "inflateInit_, inflateInit2_, inflateCodesUsed, inflateMark, inflatePrime, inflateSetDictionary":
    {strm: out idle_inflating}
  "inflateSyncPoint, inflateUndermine, inflateValidate": {strm: out idle_inflating}
  "inflateEnd, inflateReset, inflateReset2, inflateResetKeep": {strm: [out idle_inflating, ends]}
  inflateSync: {strm: out idle_inflating without next_in avail_in}
  inflateCopy: {dest: out idle_inflating from source, source: out idle_inflating}
  inflateGetDictionary: {strm: out idle_inflating, dictionary: out 32768, dictLength: out u32}
  inflateGetHeader: {strm: out idle_inflating, head: out gz_header kept by strm}
  inflateBackInit_:
    strm: out back_inflating
    windowBits: i32
    window:
      - out inflate_window when windowBits == 15
      - out 16384 kept by strm when windowBits < 15
  inflateBack:
    strm: out back_inflating only zalloc zfree opaque
    in_fn: callback in_func
    in_desc: _
    out_fn: callback
  inflateBackEnd: {strm: [out back_inflating, ends]}

  "compress, compress2, uncompress":
    dest: out *destLen unchecked upto *destLen
    destLen: out u64
    source: in sourceLen
    sourceLen: u64
  uncompress2:
    dest: out *destLen unchecked upto *destLen
    destLen: out u64
    source: in *sourceLen
    sourceLen: out u64

  # 114 is "r".
  "gzopen, gzopen64": {path: [path when *mode == 114, written path when *mode != 114], mode: u8*}
  gzdopen: {fd: descriptor}
  gzread: {file: _, buf: out len unchecked upto result, len: u32, returns: i32}
  # It also stores the start of a last item that is cut short.
  gzfread: {buf: out size * nitems unchecked whole, size: u64, nitems: u64}
  gzgets: {file: _, buf: out len unchecked whole, len: i32}
  gzerror: {file: _, errnum: out i32}
  gzvprintf: {file: _, format: _, va: out va_list}

lent:
  structs:
    deflating:
      size: 112
      cleanup: deflateEnd
      fields:
        next_in: 0 in avail_in cursor
        avail_in: 8 u32
        total_in: 16 u64
        next_out: 24 out avail_out cursor
        avail_out: 32 u32
        total_out: &made 40 u64 expect total_out <= before(total_out) + before(avail_out) - avail_out
        msg: 48 string nullable
        state: 56 held
        allocator: 64 private 24
        data_type: 88 i32
        adler: 96 u64
        reserved: 104 private 8
    inflating:
      size: 112
      cleanup: inflateEnd
      fields:
        next_in: 0 in avail_in cursor
        avail_in: 8 u32
        total_in: 16 u64 expect total_in <= before(total_in) + before(avail_in) - avail_in
        next_out: 24 out avail_out cursor
        avail_out: 32 u32
        total_out: *made
        msg: 48 string nullable
        state: 56 held
        allocator: 64 private 24
        data_type: 88 i32
        adler: 96 u64
        reserved: 104 private 8

  # -2 is Z_STREAM_ERROR. A checksum has no such value.
  functions:
    zlibVersion: {returns: string}
    zlibCompileFlags: {returns: u64}
    zError: {code: i32, returns: string}
    "adler32, crc32": {sum: u64, buf: in len, len: u32, returns: u32}
    "adler32_z, crc32_z": {sum: u64, buf: in len, len: u64, returns: u32}
    "adler32_combine*, crc32_combine, crc32_combine64": {a: u64, b: u64, len: i64, returns: u32}
    compressBound: {sourceLen: u64, returns: u64 expect result >= sourceLen}
    "compress, uncompress":
      dest: &dest out *destLen upto *destLen
      destLen: out u64
      source: in sourceLen
      sourceLen: u64
      returns: &status i32 fails -2
    compress2: {dest: *dest, destLen: out u64, source: in sourceLen, sourceLen: u64, level: i32,
                returns: *status}

    deflateInit_:
      strm: &new_deflating out deflating anew without next_in avail_in next_out avail_out
      level: i32
      version: string
      stream_size: i32
      returns: *status
    deflateInit2_: {strm: *new_deflating, level: i32, method: i32, windowBits: i32, memLevel: i32,
                    strategy: i32, version: string, stream_size: i32, returns: *status}
    deflate: {strm: out deflating, flush: i32, returns: *status}
    deflateParams: {strm: out deflating, level: i32, strategy: i32, returns: *status}
    "deflateReset, deflateResetKeep":
      strm: &deflating out deflating without next_in avail_in next_out avail_out
      returns: *status
    deflateSetDictionary: {strm: *deflating, dictionary: in size, size: u32, returns: *status}
    deflatePrime: {strm: *deflating, bits: i32, value: i32, returns: *status}
    deflatePending: {strm: *deflating, pending: out u32 blank, bits: out i32 blank, returns: *status}
    deflateBound: {strm: *deflating, sourceLen: u64,
                   returns: u64 expect result >= sourceLen fails 2 * sourceLen + 64}
    deflateCopy:
      dest: out deflating anew from source without next_in avail_in next_out avail_out
      source: *deflating
      returns: *status
    deflateEnd: {strm: out deflating ends only state, returns: *status}

    inflateInit_:
      strm: &new_inflating out inflating anew without next_in avail_in next_out avail_out
      version: string
      stream_size: i32
      returns: *status
    inflateInit2_:
      {strm: *new_inflating, windowBits: i32, version: string, stream_size: i32, returns: *status}
    inflate: {strm: out inflating, flush: i32, returns: *status}
    inflateSync: {strm: out inflating without next_out avail_out, returns: *status}
    "inflateReset, inflateResetKeep, inflateSyncPoint":
      strm: &inflating out inflating without next_in avail_in next_out avail_out
      returns: *status
    "inflateReset2, inflateValidate": {strm: *inflating, value: i32, returns: *status}
    inflateSetDictionary: {strm: *inflating, dictionary: in size, size: u32, returns: *status}
    inflatePrime: {strm: *inflating, bits: i32, value: i32, returns: *status}
    inflateCopy:
      dest: out inflating anew from source without next_in avail_in next_out avail_out
      source: *inflating
      returns: *status
    inflateEnd: {strm: out inflating ends only state, returns: *status}

    "gzopen, gzopen64":
      path: [path when u8(*mode) == 114, path written when u8(*mode) != 114]
      mode: string
      returns: handle
    gzdopen: {fd: descriptor, mode: string, returns: handle}
    gzread:
      file: handle
      buf: "out len upto result < 0 ? 0 : result"
      len: u32
      returns: i32 fails -1
    gzwrite: {file: handle, buf: in len, len: u32, returns: i32 expect result <= len fails 0}
    "gzgetc, gzgetc_": {file: handle, returns: i32 expect result >= -1 && result < 256 fails -1}
    "gzdirect, gzeof": {file: handle, returns: i32 fails 0}
    "gzbuffer, gzflush": {file: handle, value: i32, returns: *status}
    gzerror: {file: handle, errnum: out i32 blank, returns: string}
    "gzclose, gzclose_r, gzclose_w": {file: handle ends, returns: *status}

protect:
  structs:
    stream: {size: 112, state: 56, fields: {64: hook alloc, 72: hook free, 80: hook context}}
  functions:
    deflate: &stream {1: out stream}
    deflateBound: *stream
    deflateEnd: *stream
    deflateInit_: *stream
    deflateInit2_: *stream
    deflateParams: *stream
    deflatePending: *stream
    deflatePrime: *stream
    deflateReset: *stream
    deflateSetDictionary: *stream
    deflateTune: *stream
    inflate: *stream
    inflateEnd: *stream
    inflateInit_: *stream
    inflateInit2_: *stream
    inflatePrime: *stream
    inflateReset: *stream
    inflateReset2: *stream
    inflateSetDictionary: *stream
    inflateSync: *stream
    inflateValidate: *stream
    deflateCopy: &copy {1: out stream from 2, 2: out stream}
    inflateCopy: *copy

    # The gzgetc macro works on the start of a gzFile. In the program's copy no bytes are ready,
    # so it calls the function. Each function that takes a gzFile must be here, to get the original.
    gzopen: &open {returns: own 24}
    gzopen64: *open
    gzdopen: *open
    gzerror: {1: in 0, returns: string}
    gzungetc: {2: in 0}
    gzfread: &fourth {4: in 0}
    gzfwrite: *fourth
    gzbuffer: &file {1: in 0}
    gzclearerr: *file
    gzclose: *file
    gzclose_r: *file
    gzclose_w: *file
    gzdirect: *file
    gzeof: *file
    gzflush: *file
    gzgetc: *file
    gzgetc_: *file
    gzgets: *file
    gzoffset: *file
    gzoffset64: *file
    gzprintf: *file
    gzputc: *file
    gzputs: *file
    gzread: *file
    gzrewind: *file
    gzseek: *file
    gzseek64: *file
    gzsetparams: *file
    gztell: *file
    gztell64: *file
    gzvprintf: *file
    gzwrite: *file
