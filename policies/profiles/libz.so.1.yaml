# SPDX-License-Identifier: Apache-2.0
# zlib 1.2.13. The gz functions use files, so they are no entry points of a confined zlib.
version: 1

entries: [adler32, adler32_combine, adler32_z, compressBound, crc32, crc32_combine, crc32_z,
          get_crc_table, zError, zlibCompileFlags, zlibVersion]

# All three are z_stream, at different times.
structs:
  idle_stream:
    size: 112
    state: 56
    fields: {0: fixed, 8: fixed, 24: fixed, 32: fixed, 64: hook, 72: hook, 80: hook}
  reading_stream:
    size: 112
    state: 56
    fields: {0: in int(8), 24: fixed, 32: fixed, 64: hook, 72: hook, 80: hook}
  stream:
    size: 112
    state: 56
    fields: {0: in int(8), 24: out int(32), 64: hook, 72: hook, 80: hook}

functions:
  deflateInit_: &idle {1: out idle_stream}
  deflateInit2_: *idle
  inflateInit_: *idle
  inflateInit2_: *idle

  deflate: &busy {1: out stream}
  deflateParams: *busy
  inflate: *busy
  inflateSync: {1: out reading_stream}

  deflateBound: *idle
  deflateEnd: *idle
  deflatePrime: *idle
  deflateReset: *idle
  deflateSetDictionary: *idle
  deflateTune: *idle
  inflateEnd: *idle
  inflatePrime: *idle
  inflateReset: *idle
  inflateReset2: *idle
  inflateSetDictionary: *idle
  inflateValidate: *idle
  deflatePending: {1: out idle_stream, 2: out 4, 3: out 4}
  deflateCopy: &copy {1: out idle_stream from 2, 2: out idle_stream}
  inflateCopy: *copy

  compress: &whole {1: out size-at(2), 2: out 8, 3: in size(4)}
  compress2: *whole
  uncompress: *whole
  uncompress2: {1: out size-at(2), 2: out 8, 3: in size-at(4), 4: out 8}

  # The gzgetc macro works on the start of a gzFile. In the program's copy no bytes are ever ready,
  # so it calls the function. Each function that takes a gzFile must be here, to get the original.
  gzopen: &open {returns: own 24, callable: false}
  gzopen64: *open
  gzdopen: *open
  gzerror: {1: in 0, returns: string, callable: false}
  gzungetc: {2: in 0, callable: false}
  gzfread: &fourth {4: in 0, callable: false}
  gzfwrite: *fourth
  gzbuffer: &file {1: in 0, callable: false}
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
