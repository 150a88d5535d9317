# SPDX-License-Identifier: Apache-2.0
version: 2
fits: [5.4, 5.6, 5.8]

entries: ["lzma_*_bound", "lzma_*_is_supported", "lzma_*memusage", lzma_block_total_size,
          lzma_block_unpadded_size, lzma_check_size, lzma_cputhreads, lzma_crc32, lzma_crc64,
          lzma_get_check, "lzma_index_*_count", "lzma_index_*size", lzma_index_checks,
          lzma_index_hash_append, lzma_index_memused, lzma_index_stream_flags,
          lzma_index_stream_padding, lzma_memlimit_get, lzma_memlimit_set, lzma_physmem,
          lzma_stream_flags_compare, "lzma_version_*", lzma_vli_size]
optional: [lzma_mt_block_size, "lzma_bcj_*"]

structs:
  # The threads of a coder work on buffers of their own.
  lzma_stream:
    size: 136
    state: internal
    unchecked: true
    fields:
      next_in: 0 in avail_in
      avail_in: 8 u64
      next_out: 24 cursor avail_out unchecked
      avail_out: 32 u64
      allocator: 48 hook
      internal: 56 _
  idle_stream:
    size: 136
    state: internal
    unchecked: true
    fields:
      next_in: 0 fixed
      avail_in: 8 fixed
      next_out: 24 fixed
      avail_out: 32 fixed
      allocator: 48 hook
      internal: 56 _
  lzma_block:
    size: 208
    fields: {filters: 32 out 80}
  lzma_filter: {size: 16}
  lzma_index_iter: {size: 304, state: none, unchecked: true}
  lzma_options_lzma: {size: 112}
  lzma_stream_flags: {size: 56}

functions:
  lzma_code: {strm: out lzma_stream}
  lzma_end: {strm: [out idle_stream, ends]}
  "lzma_alone_decoder, lzma_auto_decoder, lzma_lzip_decoder, lzma_microlzma_decoder":
    {strm: out idle_stream}
  "lzma_raw_decoder, lzma_stream_decoder, lzma_stream_decoder_mt, lzma_filters_update":
    {strm: out idle_stream}
  "lzma_alone_encoder, lzma_easy_encoder, lzma_index_encoder, lzma_microlzma_encoder":
    {strm: out idle_stream}
  "lzma_raw_encoder, lzma_stream_encoder, lzma_stream_encoder_mt": {strm: out idle_stream}
  "lzma_block_decoder, lzma_block_encoder":
    {strm: out idle_stream, block: out lzma_block without filters kept by strm}
  "lzma_file_info_decoder, lzma_index_decoder":
    {strm: out idle_stream, index: out pointer kept by strm}
  lzma_get_progress: {strm: out idle_stream, progress_in: out u64, progress_out: out u64}

  lzma_stream_buffer_decode:
    memlimit: out u64
    flags: _
    allocator: hook
    input: in in_size
    in_pos: out u64
    in_size: u64
    output: &output out out_size from *out_pos unchecked upto *out_pos
    out_pos: out u64
    out_size: u64
  lzma_raw_buffer_decode:
    {filters: _, allocator: hook, input: in in_size, in_pos: out u64, in_size: u64,
     output: *output, out_pos: out u64, out_size: u64}
  lzma_block_buffer_decode:
    {block: out lzma_block without filters, allocator: hook, input: in in_size, in_pos: out u64,
     in_size: u64, output: *output, out_pos: out u64, out_size: u64}
  "lzma_easy_buffer_encode, lzma_stream_buffer_encode":
    {preset: _, check: _, allocator: hook, input: in in_size, in_size: u64,
     output: *output, out_pos: out u64, out_size: u64}
  lzma_raw_buffer_encode:
    {filters: _, allocator: hook, input: in in_size, in_size: u64,
     output: *output, out_pos: out u64, out_size: u64}
  lzma_block_buffer_encode:
    {block: out lzma_block without filters, allocator: hook, input: in in_size, in_size: u64,
     output: *output, out_pos: out u64, out_size: u64}
  lzma_block_uncomp_encode:
    {block: out lzma_block without filters, input: in in_size, in_size: u64,
     output: *output, out_pos: out u64, out_size: u64}

  "lzma_stream_header_decode, lzma_stream_footer_decode": {options: out lzma_stream_flags}
  "lzma_stream_header_encode, lzma_stream_footer_encode": {options: _, output: out 12}
  lzma_block_header_decode: {block: out lzma_block, allocator: hook}
  lzma_block_header_encode: {block: _, output: out 1024}
  "lzma_block_header_size, lzma_block_compressed_size": {block: out lzma_block without filters}
  lzma_vli_decode: {vli: out u64, vli_pos: out u64, input: _, in_pos: out u64}
  lzma_vli_encode: {vli: _, vli_pos: out u64, output: *output, out_pos: out u64, out_size: u64}

  # No argument gives these sizes, so they are the largest: five filters, five bytes of properties.
  lzma_filters_copy: {src: _, dest: out 80, allocator: hook}
  lzma_filters_free: {filters: out 80, allocator: hook}
  lzma_str_to_filters: {str: _, error_pos: out i32, filters: out 80, flags: _, allocator: hook}
  lzma_properties_encode: {filter: _, props: out 5}
  lzma_properties_decode: {filter: out lzma_filter, allocator: hook}
  "lzma_properties_size, lzma_filter_flags_size": {size: out u32}
  lzma_filter_flags_decode: {filter: out lzma_filter, allocator: hook, input: _, in_pos: out u64}
  "lzma_filter_flags_encode, lzma_index_buffer_encode":
    {source: _, output: *output, out_pos: out u64, out_size: u64}
  "lzma_str_from_filters, lzma_str_list_filters":
    {str: out pointer, filters: _, flags: _, allocator: hook}
  lzma_lzma_preset: {options: out lzma_options_lzma}

  lzma_index_init: {allocator: hook}
  "lzma_index_append, lzma_index_dup, lzma_index_end, lzma_index_hash_init, lzma_index_hash_end":
    {index: _, allocator: hook}
  lzma_index_cat: {dest: _, src: _, allocator: hook}
  lzma_index_buffer_decode:
    {index: out pointer, memlimit: out u64, allocator: hook, input: _, in_pos: out u64}
  lzma_index_hash_decode: {index_hash: _, input: _, in_pos: out u64}
  "lzma_index_iter_init, lzma_index_iter_locate, lzma_index_iter_next, lzma_index_iter_rewind":
    {iter: out lzma_index_iter}
  "lzma_bcj_arm64_decode, lzma_bcj_riscv_decode, lzma_bcj_x86_decode":
    {start_offset: _, buf: out size, size: u64}

protect:
  # These hand the caller filter options to read, change and free.
  allocators: [lzma_block_header_decode, lzma_filter_flags_decode, lzma_filters_copy,
               lzma_properties_decode, lzma_str_from_filters, lzma_str_list_filters,
               lzma_str_to_filters]
  structs:
    stream: {size: 136, state: 56, fields: {48: hook}}
    index_iter: {size: 304, fields: {0: in 56}}
  functions:
    lzma_code: &stream {1: out stream}
    lzma_alone_decoder: *stream
    lzma_alone_encoder: *stream
    lzma_auto_decoder: *stream
    lzma_block_decoder: *stream
    lzma_block_encoder: *stream
    lzma_easy_encoder: *stream
    lzma_end: *stream
    lzma_file_info_decoder: *stream
    lzma_filters_update: *stream
    lzma_index_decoder: *stream
    lzma_index_encoder: *stream
    lzma_lzip_decoder: *stream
    lzma_microlzma_decoder: *stream
    lzma_microlzma_encoder: *stream
    lzma_raw_decoder: *stream
    lzma_raw_encoder: *stream
    lzma_stream_decoder: *stream
    lzma_stream_decoder_mt: *stream
    lzma_stream_encoder: *stream
    lzma_stream_encoder_mt: *stream

    lzma_easy_buffer_encode: &third {3: hook}
    lzma_stream_buffer_encode: *third
    lzma_stream_buffer_decode: *third
    lzma_raw_buffer_encode: &second {2: hook}
    lzma_raw_buffer_decode: *second

    # A stream's decoder makes an index without the hook, so nothing may free one with it.
    lzma_index_init: {1: hook}
    lzma_index_append: *second
    lzma_index_dup: *second
    lzma_index_end: *second
    lzma_index_buffer_decode: *third
    lzma_index_cat: *third
    lzma_index_iter_next: &iterate {1: out index_iter}
    lzma_index_iter_locate: *iterate
