# SPDX-License-Identifier: Apache-2.0
version: 2
fits: [5.4, 5.6, 5.8]

entries: ["lzma_*_bound", "lzma_*_is_supported", "lzma_*memusage", lzma_block_total_size,
          lzma_block_unpadded_size, lzma_check_size, lzma_cputhreads, lzma_crc32, lzma_crc64,
          lzma_get_check, "lzma_index_*_count", "lzma_index_*size", lzma_index_checks,
          lzma_index_hash_append, lzma_index_memused, lzma_index_stream_flags,
          lzma_index_stream_padding, lzma_memlimit_get, lzma_memlimit_set, lzma_mt_block_size,
          lzma_physmem, lzma_stream_flags_compare, "lzma_version_*", lzma_vli_size]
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

lent:
  structs:
    lzma_stream:
      size: 136
      fields:
        next_in: 0 in avail_in cursor
        avail_in: 8 u64
        total_in: 16 u64 expect total_in <= before(total_in) + before(avail_in) - avail_in
        next_out: 24 out avail_out cursor
        avail_out: 32 u64
        total_out: 40 u64 expect total_out <= before(total_out) + before(avail_out) - avail_out
        allocator: 48 hook
        internal: 56 held
        reserved: 64 private 72
    lzma_options_lzma:
      size: 112
      fields:
        dict_size: 0 u32
        preset_dict: 8 zero
        preset_dict_size: 16 private 4
        settings: 20 bytes 28
        reserved: 48 private 64
    decoded_lzma:
      size: 112
      fields: {dict_size: 0 u32, preset_dict: 8 private 12, settings: 20 bytes 28,
               reserved: 48 private 64}
    preset:
      size: 112
      fields: {dict_size: 0 u32, preset_dict: 8 own 0 blank, settings: 16 bytes 32,
               reserved: 48 private 64}
    lzma_options_delta: {size: 40, fields: {settings: 0 bytes 8, reserved: 8 private 32}}
    # LZMA1, LZMA2, delta, and the branch filters.
    lzma_filter:
      size: 16
      last: id == 0x7fffffffffffffff
      fields:
        id: 0 u64
        options:
          - 8 in lzma_options_lzma when id == 0x4000000000000001 || id == 0x21
          - in lzma_options_delta when id == 3
          - in 4 when id > 3 && id < 12
    decoded_filter:
      size: 16
      fields:
        id: 0 u64 fixed
        options:
          - 8 own decoded_lzma blank when id == 0x4000000000000001 || id == 0x21
          - own lzma_options_delta blank when id == 3
          - own 4 blank when id > 3 && id < 12
    decoder_threads:
      size: 128
      fields: {settings: 0 bytes 8, block_size: 8 private 8, timeout: 16 u32, unused: 20 private 44,
               limits: 64 bytes 16, reserved: 80 private 48}

  # 11 is LZMA_PROG_ERROR.
  functions:
    lzma_version_string: {returns: string}
    "lzma_version_number, lzma_cputhreads": {returns: u32}
    lzma_physmem: {returns: u64}
    lzma_check_is_supported: {check: u32, returns: u8 expect result <= 1}
    lzma_crc32: {buf: in size, size: u64, crc: u32, returns: u32}
    lzma_crc64: {buf: in size, size: u64, crc: u64, returns: u64 expect 1}
    lzma_lzma_preset: {options: out preset blank, preset: u32, returns: u8 fails 1}
    "lzma_raw_decoder_memusage, lzma_raw_encoder_memusage":
      {filters: in lzma_filter list, returns: u64 fails -1}

    lzma_code: {strm: out lzma_stream, action: u32, returns: &status u32 fails 11}
    lzma_alone_decoder:
      strm: &idle out lzma_stream without next_in avail_in next_out avail_out
      memlimit: u64
      returns: *status
    "lzma_auto_decoder, lzma_lzip_decoder, lzma_stream_decoder":
      {strm: *idle, memlimit: u64, flags: u32, returns: *status}
    lzma_stream_decoder_mt: {strm: *idle, options: in decoder_threads, returns: *status}
    "lzma_raw_decoder, lzma_raw_encoder": {strm: *idle, filters: in lzma_filter list, returns: *status}
    lzma_stream_encoder: {strm: *idle, filters: in lzma_filter list, check: u32, returns: *status}
    lzma_easy_encoder: {strm: *idle, preset: u32, check: u32, returns: *status}
    lzma_alone_encoder: {strm: *idle, options: in lzma_options_lzma, returns: *status}
    lzma_get_check: {strm: *idle, returns: u32 expect result < 16 fails 0}
    "lzma_memlimit_get, lzma_memusage": {strm: *idle, returns: u64 fails 0}
    lzma_memlimit_set: {strm: *idle, memlimit: u64, returns: *status}
    lzma_get_progress:
      {strm: *idle, progress_in: out u64 blank, progress_out: out u64 blank, returns: void fails 0}
    lzma_end: {strm: out lzma_stream ends only internal, returns: void fails 0}

    lzma_stream_buffer_decode:
      memlimit: out u64
      flags: u32
      allocator: hook
      input: in in_size from *in_pos
      in_pos: out u64 expect *in_pos <= in_size
      in_size: u64
      output: out out_size from *out_pos upto *out_pos
      out_pos: out u64
      out_size: u64
      returns: *status

    lzma_properties_size: {size: out u32 blank expect *size <= 5, filter: in lzma_filter, returns: *status}
    lzma_properties_encode:
      filter: in lzma_filter
      props: >-
        out (filter->id == 0x4000000000000001 ? 5 : filter->id == 0x21 || filter->id == 3 ? 1
        : filter->options && u32(*filter->options) ? 4 : 0) blank
      returns: *status
    lzma_properties_decode:
      {filter: out decoded_filter, allocator: hook, props: in size, size: u64, returns: *status}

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
