# SPDX-License-Identifier: Apache-2.0
# liblzma 5.4. A confined liblzma can't start threads, or build an index for xz --list.
version: 1

entries: [lzma_check_is_supported, lzma_check_size, lzma_cputhreads, lzma_crc32, lzma_crc64,
          lzma_easy_decoder_memusage, lzma_easy_encoder_memusage, lzma_filter_decoder_is_supported,
          lzma_filter_encoder_is_supported, lzma_get_check, lzma_memlimit_get, lzma_memlimit_set,
          lzma_memusage, lzma_mf_is_supported, lzma_mode_is_supported, lzma_physmem,
          lzma_raw_decoder_memusage, lzma_raw_encoder_memusage, lzma_stream_buffer_bound,
          lzma_stream_encoder_mt_memusage, lzma_version_number, lzma_version_string]

# These hand the caller filter options to read, change and free.
allocators: [lzma_block_header_decode, lzma_filter_flags_decode, lzma_filters_copy,
             lzma_properties_decode, lzma_str_from_filters, lzma_str_list_filters,
             lzma_str_to_filters]

structs:
  idle_stream:
    size: 136
    fields: {0: fixed, 8: fixed, 24: fixed, 32: fixed, 48: hook}
  stream:
    size: 136
    fields: {0: in size(8), 24: out size(32), 48: hook}
  index_iter:
    size: 304
    fields: {0: in 56}

functions:
  lzma_code: {1: out stream}
  lzma_alone_decoder: &idle {1: out idle_stream}
  lzma_alone_encoder: *idle
  lzma_auto_decoder: *idle
  lzma_block_decoder: *idle
  lzma_block_encoder: *idle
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

  lzma_easy_buffer_encode: {3: hook, 6: out size(8), 7: out 8}
  lzma_stream_buffer_encode: {3: hook, 6: out size(8), 7: out 8}
  lzma_stream_buffer_decode: {1: out 8, 3: hook, 5: out 8, 7: out size(9), 8: out 8}

  lzma_get_progress: {2: out 8, 3: out 8}
  lzma_lzma_preset: {1: out 112}
  lzma_properties_decode: {1: out 16}
  lzma_str_from_filters: {1: out 8}
  lzma_index_iter_next: &iterate {1: out index_iter}
  lzma_index_iter_locate: *iterate
