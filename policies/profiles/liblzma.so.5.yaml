# SPDX-License-Identifier: Apache-2.0
# liblzma 5.4 to 5.8. A confined liblzma can't start threads, or build an index for xz --list.
version: 1

entries: [lzma_check_is_supported, lzma_check_size, lzma_cputhreads, lzma_crc32, lzma_crc64,
          lzma_easy_decoder_memusage, lzma_easy_encoder_memusage, lzma_filter_decoder_is_supported,
          lzma_filter_encoder_is_supported, lzma_get_check, lzma_memlimit_get, lzma_memlimit_set,
          lzma_memusage, lzma_mf_is_supported, lzma_mode_is_supported,
          lzma_physmem, lzma_raw_decoder_memusage, lzma_raw_encoder_memusage,
          lzma_stream_buffer_bound, lzma_stream_encoder_mt_memusage, lzma_version_number,
          lzma_version_string]
optional: [lzma_mt_block_size]

# These hand the caller filter options to read, change and free.
allocators: [lzma_block_header_decode, lzma_filter_flags_decode, lzma_filters_copy,
             lzma_properties_decode, lzma_str_from_filters, lzma_str_list_filters,
             lzma_str_to_filters]

structs:
  idle_stream:
    size: 136
    state: 56
    fields: {0: fixed, 8: fixed, 24: fixed, 32: fixed, 48: hook}
  stream:
    size: 136
    state: 56
    fields: {0: in size(8), 24: out size(32), 48: hook}
  block:
    size: 208
    state: none
    fields: {32: out 80}
  index_iter:
    size: 304
    fields: {0: in 56}

functions:
  lzma_code: {1: out stream}
  lzma_alone_decoder: &idle {1: out idle_stream}
  lzma_alone_encoder: *idle
  lzma_auto_decoder: *idle
  lzma_easy_encoder: *idle
  lzma_end: *idle
  lzma_filters_update: *idle
  lzma_lzip_decoder: *idle
  lzma_microlzma_decoder: *idle
  lzma_microlzma_encoder: *idle
  lzma_raw_decoder: *idle
  lzma_raw_encoder: *idle
  lzma_stream_decoder: *idle
  lzma_stream_decoder_mt: *idle
  lzma_stream_encoder: *idle
  lzma_stream_encoder_mt: *idle
  # These keep an argument, and lzma_code writes it later.
  lzma_block_decoder: &keeps {1: out idle_stream, callable: false}
  lzma_block_encoder: *keeps
  lzma_file_info_decoder: *keeps
  lzma_index_decoder: *keeps
  lzma_index_encoder: *keeps

  lzma_easy_buffer_encode: {3: hook, 6: out size(8), 7: out 8}
  lzma_stream_buffer_encode: {3: hook, 6: out size(8), 7: out 8}
  lzma_stream_buffer_decode: {1: out 8, 3: hook, 5: out 8, 7: out size(9), 8: out 8}
  lzma_raw_buffer_encode: {2: hook, 5: out size(7), 6: out 8}
  lzma_raw_buffer_decode: {2: hook, 4: out 8, 6: out size(8), 7: out 8}

  # No argument gives these sizes, so they are the largest: five filters, five bytes of properties.
  lzma_filters_copy: {2: out 80}
  lzma_filters_free: {1: out 80}
  lzma_properties_encode: {2: out 5}

  lzma_block_header_decode: {1: out block}
  lzma_filter_flags_decode: {1: out 16, 4: out 8}
  lzma_filter_flags_encode: {2: out size(4), 3: out 8}
  lzma_filter_flags_size: {1: out 4}
  lzma_get_progress: {2: out 8, 3: out 8}
  lzma_lzma_preset: {1: out 112}
  lzma_properties_decode: {1: out 16}
  lzma_properties_size: {1: out 4}
  lzma_str_from_filters: {1: out 8}
  lzma_str_list_filters: {1: out 8}
  lzma_str_to_filters: {2: out 4, 3: out 80}

  # A stream's decoder makes an index without the hook, so nothing may free one with it.
  lzma_index_init: {1: hook, callable: false}
  lzma_index_append: &second {2: hook, callable: false}
  lzma_index_dup: *second
  lzma_index_end: *second
  lzma_index_buffer_decode: &third {3: hook, callable: false}
  lzma_index_cat: *third
  lzma_index_iter_next: &iterate {1: out index_iter, callable: false}
  lzma_index_iter_locate: *iterate
