# SPDX-License-Identifier: Apache-2.0
version: 2
fits: [1.0, 1.1]

entries: ["BrotliDecoder*"]
optional: [BrotliDecoderSetMetadataCallbacks]

functions:
  BrotliDecoderCreateInstance: {alloc_func: hook, free_func: hook, opaque: hook}
  BrotliDecoderDecompress:
    encoded_size: u64
    encoded_buffer: in encoded_size
    decoded_size: out u64
    decoded_buffer: out *decoded_size unchecked upto *decoded_size
  BrotliDecoderDecompressStream:
    state: _
    available_in: out u64
    next_in: out pointer
    available_out: out u64
    next_out: pointer to cursor *available_out unchecked
    total_out: out u64
  BrotliDecoderTakeOutput: {state: _, size: out u64}
  BrotliDecoderSetMetadataCallbacks: {state: _, start_func: callback, chunk_func: callback}

lent:
  # 0 is BROTLI_DECODER_RESULT_ERROR, and -31 the code for what can't happen.
  functions:
    BrotliDecoderVersion: {returns: u32}
    BrotliDecoderErrorString: {code: i32, returns: string}
    BrotliDecoderCreateInstance: {alloc_func: hook, free_func: hook, opaque: hook, returns: handle}
    BrotliDecoderDestroyInstance: {state: handle ends, returns: void fails 0}
    BrotliDecoderSetParameter: {state: handle, param: u32, value: u32, returns: i32 fails 0}
    "BrotliDecoderHasMoreOutput, BrotliDecoderIsFinished, BrotliDecoderIsUsed":
      {state: handle, returns: i32 fails 0}
    BrotliDecoderGetErrorCode: {state: handle, returns: i32 fails -31}
    BrotliDecoderDecompress:
      encoded_size: u64
      encoded_buffer: in encoded_size
      decoded_size: out u64
      decoded_buffer: out *decoded_size upto *decoded_size
      returns: &status u32 expect result <= 3 fails 0
    BrotliDecoderDecompressStream:
      state: handle
      available_in: out u64
      next_in: pointer to in *available_in cursor
      available_out: out u64
      next_out: pointer to out *available_out cursor
      total_out: out u64 blank
      returns: *status
    BrotliDecoderTakeOutput: {state: handle, size: out u64, returns: in *size nullable expect result || !*size}
