# SPDX-License-Identifier: Apache-2.0
version: 2
fits: [1.5]

entries: ["ZSTD_*", "ZDICT_get*", ZDICT_isError]

structs:
  ZSTD_inBuffer:
    size: 24
    state: none
    unchecked: true
    fields: {src: 0 in size, size: 8 u64}
  ZSTD_outBuffer:
    size: 24
    state: none
    unchecked: true
    fields: {dst: 0 out size from pos unchecked upto pos, size: 8 u64, pos: 16 u64}
  # Under ZSTD_d_stableOutBuffer, what earlier calls wrote is the decoder's window.
  stable_buffer:
    size: 24
    fields: {dst: 0 out size kept by parameter(1), size: 8 u64}
  ZSTD_frameHeader: {size: 48}

# A result is read as signed, so that an error is a negative size.
functions:
  "ZSTD_compress, ZSTD_decompress, ZSTD_writeSkippableFrame":
    dst: &dst out dstCapacity unchecked upto result
    dstCapacity: u64
    src: in srcSize
    srcSize: u64
    returns: i64
  "ZSTD_decompressDCtx, ZSTD_decompress_usingDict, ZSTD_decompress_usingDDict": &with_context
    {context: _, dst: *dst, dstCapacity: u64, src: in srcSize, srcSize: u64, returns: i64}
  "ZSTD_compress2, ZSTD_compressCCtx, ZSTD_compress_usingDict, ZSTD_compress_usingCDict":
    *with_context
  "ZSTD_compressBlock, ZSTD_compressContinue, ZSTD_compressEnd": *with_context
  ZSTD_readSkippableFrame: {dst: *dst, dstCapacity: u64, magicVariant: out u32, returns: i64}
  "ZSTD_getFrameHeader, ZSTD_getFrameHeader_advanced": {zfhPtr: out ZSTD_frameHeader}

  "ZSTD_compressStream, ZSTD_compressStream2":
    {cctx: _, output: out ZSTD_outBuffer, input: out ZSTD_inBuffer}
  "ZSTD_flushStream, ZSTD_endStream": {cctx: _, output: out ZSTD_outBuffer}
  ZSTD_decompressStream:
    dctx: _
    output: [out ZSTD_outBuffer when !remembered(dctx), out stable_buffer when remembered(dctx)]
    input: out ZSTD_inBuffer
  ZSTD_decompressStream_simpleArgs:
    dctx: _
    dst:
      - out dstCapacity from *dstPos unchecked upto *dstPos when !remembered(dctx)
      - out dstCapacity kept by dctx when remembered(dctx)
    dstCapacity: u64
    dstPos: out u64
    src: in srcSize
    srcSize: u64
    srcPos: out u64
  # 1001 is ZSTD_d_stableOutBuffer.
  ZSTD_DCtx_setParameter: {dctx: remember value when param == 1001, param: i32, value: i32}
  "ZSTD_freeDCtx, ZSTD_freeDStream": {dctx: [ends, remember 0]}
  "ZSTD_CCtx_getParameter, ZSTD_CCtxParams_getParameter, ZSTD_DCtx_getParameter":
    {context: _, param: _, value: out i32}

  # Each block may refer to those before it.
  "ZSTD_decompressBlock, ZSTD_decompressContinue":
    {dctx: _, dst: out dstCapacity kept by dctx, dstCapacity: u64}
  "ZSTD_decompressBegin, ZSTD_decompressBegin_usingDict, ZSTD_decompressBegin_usingDDict":
    {dctx: ends}
  "ZSTD_initStaticDCtx, ZSTD_initStaticDStream, ZSTD_initStaticDDict":
    {workspace: out workspaceSize kept, workspaceSize: u64}
  # A ZSTD_customMem is passed on the stack, which comes after the six registers.
  "ZSTD_createDCtx_advanced, ZSTD_createDStream_advanced, ZSTD_createDDict_advanced": &custom
    {r1: _, r2: _, r3: _, r4: _, r5: _, r6: _, customAlloc: hook, customFree: hook, opaque: hook}
  "ZSTD_createCCtx_advanced, ZSTD_createCStream_advanced": *custom

  ZDICT_trainFromBuffer: {dictBuffer: out dictBufferCapacity, dictBufferCapacity: u64}

lent:
  structs:
    ZSTD_inBuffer:
      size: 24
      fields:
        src: 0 in size from pos
        size: 8 u64 fixed
        pos: &position 16 u64 expect pos >= before(pos) && (pos <= size || pos == before(pos))
    ZSTD_outBuffer:
      size: 24
      fields: {dst: 0 out size from pos upto pos, size: 8 u64 fixed, pos: *position}

  # An error is a result from -119 to -1.
  functions:
    ZSTD_versionString: {returns: string}
    "ZSTD_versionNumber, ZSTD_maxCLevel, ZSTD_minCLevel, ZSTD_defaultCLevel": {returns: u32}
    "ZSTD_*StreamInSize, ZSTD_*StreamOutSize": {returns: u64 expect result < 1048576}
    ZSTD_isError: {code: i64, returns: u32 expect result == (code < 0 && code > -120) fails code < 0}
    ZSTD_getErrorCode: {code: i64, returns: u32 expect result < 120 fails code < 0}
    "ZSTD_getErrorName, ZSTD_getErrorString": {code: i64, returns: string}
    ZSTD_compressBound: {srcSize: u64, returns: &size i64 expect result > -120 fails -1}
    ZSTD_getFrameContentSize: {src: "in size < 18 ? size : 18", size: u64, returns: i64 fails -2}
    ZSTD_findFrameCompressedSize:
      {src: in size, size: u64, returns: i64 expect result > -120 && result <= size fails -1}

    ZSTD_decompress:
      dst: &output "out dstCapacity upto result < 0 ? 0 : result"
      dstCapacity: u64
      src: in srcSize
      srcSize: u64
      returns: *size
    ZSTD_compress: {dst: *output, dstCapacity: u64, src: in srcSize, srcSize: u64, level: i32,
                    returns: *size}
    "ZSTD_decompressDCtx, ZSTD_compress2":
      {context: handle, dst: *output, dstCapacity: u64, src: in srcSize, srcSize: u64, returns: *size}
    ZSTD_compressCCtx: {context: handle, dst: *output, dstCapacity: u64, src: in srcSize, srcSize: u64,
                        level: i32, returns: *size}

    "ZSTD_createCCtx, ZSTD_createCStream, ZSTD_createDCtx, ZSTD_createDStream": {returns: handle}
    "ZSTD_freeCCtx, ZSTD_freeCStream, ZSTD_freeDCtx, ZSTD_freeDStream":
      {context: handle ends, returns: *size}
    ZSTD_initDStream: {context: handle, returns: *size}
    "ZSTD_initCStream, ZSTD_CCtx_reset, ZSTD_DCtx_reset": {context: handle, value: i32, returns: *size}
    ZSTD_CCtx_setPledgedSrcSize: {context: handle, size: u64, returns: *size}
    # With 1001, 1006 and 1007, the library would use a buffer again in later calls.
    ZSTD_DCtx_setParameter:
      {context: handle, param: i32, value: i32 expect !value || param != 1001, returns: *size}
    ZSTD_CCtx_setParameter:
      {context: handle, param: i32, value: i32 expect !value || (param != 1006 && param != 1007),
       returns: *size}
    "ZSTD_CCtx_loadDictionary, ZSTD_DCtx_loadDictionary":
      {context: handle, dict: in size, size: u64, returns: *size}
    "ZSTD_compressStream, ZSTD_decompressStream":
      {context: handle, output: out ZSTD_outBuffer, input: out ZSTD_inBuffer, returns: *size}
    ZSTD_compressStream2: {context: handle, output: out ZSTD_outBuffer, input: out ZSTD_inBuffer,
                           endOp: u32, returns: *size}
    "ZSTD_flushStream, ZSTD_endStream": {context: handle, output: out ZSTD_outBuffer, returns: *size}
