# SPDX-License-Identifier: Apache-2.0
# zlib 1.2.13. The gz functions use files, so they are no entry points of a confined zlib.
version: 1

entries: [adler32, adler32_combine, adler32_z, compressBound, crc32, crc32_combine, crc32_z,
          get_crc_table, zError, zlibCompileFlags, zlibVersion]

# All three are z_stream, at different times.
structs:
  new_stream:
    size: 112
    fields: {0: fixed, 8: fixed, 24: fixed, 32: fixed, 64: hook, 72: hook}
  idle_stream:
    size: 112
    fields: {0: fixed, 8: fixed, 24: fixed, 32: fixed}
  stream:
    size: 112
    fields: {0: in int(8), 24: out int(32)}

functions:
  deflateInit_: &new {1: out new_stream}
  deflateInit2_: *new
  inflateInit_: *new
  inflateInit2_: *new

  deflate: &busy {1: out stream}
  deflateParams: *busy
  inflate: *busy

  deflateBound: &idle {1: out idle_stream}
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
  deflateCopy: &copy {1: out idle_stream, 2: out idle_stream}
  inflateCopy: *copy

  compress: &whole {1: out size-at(2), 2: out 8}
  compress2: *whole
  uncompress: *whole
  uncompress2: {1: out size-at(2), 2: out 8, 4: out 8}

  gzerror: {2: out 4, returns: string}
