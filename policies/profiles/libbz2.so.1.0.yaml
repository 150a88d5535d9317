# SPDX-License-Identifier: Apache-2.0
version: 2
fits: [1.0]

entries: [BZ2_bzclose, BZ2_bzflush, BZ2_bzlibVersion, BZ2_bzwrite]
# For its verbose mode, and for a failed check of its own state.
lends: [stderr, exit]

# All four are bz_stream. Its buffers need not be set in a call that moves no data.
structs:
  compressing:
    size: 80
    state: state
    cleanup: BZ2_bzCompressEnd
    unchecked: true
    fields: &busy
      next_in: 0 in avail_in
      avail_in: 8 u32
      next_out: 24 cursor avail_out unchecked
      avail_out: 32 u32
      state: 48 _
      bzalloc: 56 hook
      bzfree: 64 hook
      opaque: 72 hook
  decompressing:
    {size: 80, state: state, cleanup: BZ2_bzDecompressEnd, unchecked: true, fields: *busy}
  idle_compressing:
    size: 80
    state: state
    cleanup: BZ2_bzCompressEnd
    unchecked: true
    fields: &idle
      next_in: 0 fixed
      next_out: 24 fixed
      state: 48 _
      bzalloc: 56 hook
      bzfree: 64 hook
      opaque: 72 hook
  idle_decompressing:
    {size: 80, state: state, cleanup: BZ2_bzDecompressEnd, unchecked: true, fields: *idle}

functions:
  BZ2_bzCompress: {strm: out compressing}
  "BZ2_bzCompressInit, BZ2_bzCompressEnd": {strm: out idle_compressing}
  BZ2_bzDecompress: {strm: out decompressing}
  "BZ2_bzDecompressInit, BZ2_bzDecompressEnd": {strm: out idle_decompressing}
  # After an error, destLen doesn't say how much was written.
  "BZ2_bzBuffToBuffCompress, BZ2_bzBuffToBuffDecompress":
    {dest: out *destLen, destLen: out u32, source: in sourceLen, sourceLen: u32}

  "BZ2_bzReadOpen, BZ2_bzWriteOpen": {bzerror: out i32, f: stream}
  BZ2_bzRead: {bzerror: out i32, b: _, buf: out len unchecked upto result, len: i32, returns: i32}
  BZ2_bzReadGetUnused: {bzerror: out i32, b: _, unused: out pointer, nUnused: out i32}
  "BZ2_bzReadClose, BZ2_bzWrite": {bzerror: out i32}
  BZ2_bzWriteClose: {bzerror: out i32, b: _, abandon: _, nbytes_in: out u32, nbytes_out: out u32}
  BZ2_bzWriteClose64:
    {bzerror: out i32, b: _, abandon: _, nbytes_in_lo32: out u32, nbytes_in_hi32: out u32,
     nbytes_out_lo32: out u32, nbytes_out_hi32: out u32}

  # 114 is "r".
  BZ2_bzopen: {path: [path when *mode == 114, written path when *mode != 114], mode: u8*}
  BZ2_bzdopen: {fd: descriptor}
  BZ2_bzread: {b: _, buf: out len unchecked upto result, len: i32, returns: i32}
  BZ2_bzerror: {b: _, errnum: out i32}

lent:
  structs:
    compressing:
      size: 80
      cleanup: BZ2_bzCompressEnd
      fields: &stream
        next_in: 0 in avail_in cursor
        avail_in: 8 u32
        total_in: 12 bytes 8
        next_out: 24 out avail_out cursor
        avail_out: 32 u32
        total_out: 36 u64 expect total_out <= before(total_out) + before(avail_out) - avail_out
        state: 48 held
        allocator: 56 private 24
    decompressing: {size: 80, cleanup: BZ2_bzDecompressEnd, fields: *stream}

  # -1 is BZ_SEQUENCE_ERROR.
  functions:
    BZ2_bzlibVersion: {returns: string}
    BZ2_bzCompressInit:
      strm: out compressing anew only total_in total_out
      blockSize100k: i32
      verbosity: i32
      workFactor: i32
      returns: &status i32 fails -1
    BZ2_bzCompress: {strm: out compressing, action: i32, returns: *status}
    BZ2_bzCompressEnd: {strm: out compressing ends only state, returns: *status}
    BZ2_bzDecompressInit:
      {strm: out decompressing anew only total_in total_out, verbosity: i32, small: i32,
       returns: *status}
    BZ2_bzDecompress: {strm: out decompressing, returns: *status}
    BZ2_bzDecompressEnd: {strm: out decompressing ends only state, returns: *status}
    BZ2_bzBuffToBuffCompress:
      dest: &dest "out *destLen upto result ? 0 : *destLen"
      destLen: out u32
      source: in sourceLen
      sourceLen: u32
      blockSize100k: i32
      verbosity: i32
      workFactor: i32
      returns: *status
    BZ2_bzBuffToBuffDecompress: {dest: *dest, destLen: out u32, source: in sourceLen, sourceLen: u32,
                                 small: i32, verbosity: i32, returns: *status}
