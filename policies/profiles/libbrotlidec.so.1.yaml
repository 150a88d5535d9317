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
