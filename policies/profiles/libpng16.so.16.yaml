# SPDX-License-Identifier: Apache-2.0
# libpng 1.6. Put libz.so.1 in the same domain. Rows and text that libpng allocates can be read
# only under "outside: read-only" or confine.
#
# No argument of png_read_row tells the size of a row, so a confined libpng can't fill the program's
# rows: use png_read_png and png_get_rows, or the progressive reader, with png_set_read_fn.
version: 1

entries: [png_access_version_number, png_create_info_struct, png_error, png_free_data,
          png_get_bit_depth, png_get_channels,
          png_get_color_type, png_get_error_ptr, png_get_image_height,
          png_get_image_width, png_get_interlace_type, png_get_io_ptr, png_get_libpng_ver,
          png_get_progressive_ptr, png_get_rowbytes, png_get_rows, png_get_valid, png_longjmp,
          png_process_data, png_read_end, png_read_info, png_read_png, png_read_update_info,
          png_set_IHDR, png_set_PLTE, png_set_add_alpha, png_set_bgr, png_set_chunk_malloc_max,
          png_set_compression_level, png_set_expand, png_set_expand_gray_1_2_4_to_8,
          png_set_filler, png_set_gamma, png_set_gray_to_rgb, png_set_interlace_handling,
          png_set_packing, png_set_palette_to_rgb, png_set_rows, png_set_scale_16,
          png_set_sig_bytes, png_set_strip_16, png_set_strip_alpha, png_set_swap,
          png_set_tRNS_to_alpha, png_set_user_limits, png_sig_cmp, png_start_read_image,
          png_warning, png_write_end, png_write_image, png_write_info, png_write_png,
          png_write_row]

allocators: [png_calloc, png_malloc, png_malloc_warn]

structs:
  palette_pointer:
    size: 8
    fields: {0: in 768}

callbacks:
  message: {2: string}
  reader: {2: out size(3)}
  writer: {2: in size(3)}
  # The jmp_buf lies inside png_struct, but only the program ever uses it.
  jump: {1: scratch 200}

functions:
  png_create_read_struct: &create {3: callback message, 4: callback message}
  png_create_write_struct: *create
  png_set_error_fn: *create
  png_create_read_struct_2: &create_2 {3: callback message, 4: callback message, 6: hook, 7: hook}
  png_create_write_struct_2: *create_2
  png_set_longjmp_fn: {2: callback jump, returns: scratch size(3)}

  png_set_mem_fn: {3: hook, 4: hook}
  png_malloc: &allocate {returns: own size(2)}
  png_malloc_warn: *allocate
  png_calloc: *allocate
  png_free: {2: in 0}

  png_set_read_fn: {3: callback reader}
  png_set_write_fn: {3: callback writer, 4: callback}
  png_set_read_status_fn: {2: callback}
  png_set_write_status_fn: {2: callback}
  png_set_progressive_read_fn: {3: callback, 4: callback, 5: callback}

  png_destroy_read_struct: {1: out 8, 2: out 8, 3: out 8}
  png_destroy_write_struct: {1: out 8, 2: out 8}
  png_destroy_info_struct: {2: out 8}

  png_get_IHDR: {3: out 4, 4: out 4, 5: out 4, 6: out 4, 7: out 4, 8: out 4, 9: out 4}
  png_get_PLTE: {3: out palette_pointer, 4: out 4}
  png_get_bKGD: {3: out 8}
  png_get_gAMA: {3: out 8}
  png_get_pHYs: {3: out 4, 4: out 4, 5: out 4}
  png_get_sRGB: {3: out 4}
  png_get_tRNS: {3: out 8, 4: out 4, 5: out 8}
  png_get_text: {3: out 8, 4: out 4}
