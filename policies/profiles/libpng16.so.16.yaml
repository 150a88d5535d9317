# SPDX-License-Identifier: Apache-2.0
# libpng 1.6. Not covered under confine: png_read_png into rows from png_set_rows.
version: 2
fits: [16]
lends: [stderr]

entries: [png_access_version_number, png_benign_error, png_calloc, "png_chunk_*",
          png_convert_to_rfc1123, png_create_info_struct, png_data_freer, png_error, "png_free*",
          "png_get_*", png_handle_as_unknown, png_longjmp, "png_malloc*", png_permit_mng_features,
          "png_process_data*", png_read_end, png_read_png, png_reset_zstream, "png_set_*",
          png_sig_cmp, png_start_read_image, png_warning, "png_write_*"]
optional: [png_get_cICP, "png_get_cLLI*", "png_get_mDCV*"]

structs:
  png_image:
    size: 104
    state: opaque
    cleanup: png_image_free
    fields:
      opaque: 0 _
      width: 12 u32
      height: 16 u32
      format: 20 u32
      colormap_entries: 28 u32

callbacks:
  reader: {png_ptr: _, data: out length, length: u64}
  jump: {env: scratch 200}

functions:
  "png_create_read_struct, png_create_write_struct":
    {user_png_ver: _, error_ptr: _, error_fn: callback, warn_fn: callback, returns: remember 0}
  png_set_error_fn: {png_ptr: _, error_ptr: _, error_fn: callback, warn_fn: callback}
  "png_create_read_struct_2, png_create_write_struct_2":
    {user_png_ver: _, error_ptr: _, error_fn: callback, warn_fn: callback, mem_ptr: _,
     malloc_fn: hook, free_fn: hook, returns: remember 0}
  png_set_mem_fn: {png_ptr: _, mem_ptr: _, malloc_fn: hook, free_fn: hook}
  png_set_longjmp_fn:
    {png_ptr: _, longjmp_fn: callback jump, jmp_buf_size: u64, returns: scratch jmp_buf_size}
  png_destroy_read_struct:
    {png_ptr_ptr: pointer to ends, info_ptr_ptr: out pointer, end_info_ptr_ptr: out pointer}
  png_destroy_write_struct: {png_ptr_ptr: out pointer, info_ptr_ptr: out pointer}
  png_destroy_info_struct: {png_ptr: _, info_ptr_ptr: out pointer}

  png_init_io: {png_ptr: _, fp: stream}
  png_set_read_fn: {png_ptr: _, io_ptr: _, read_data_fn: callback reader}
  png_set_write_fn: {png_ptr: _, io_ptr: _, write_data_fn: callback, output_flush_fn: callback}
  png_set_read_user_chunk_fn: {png_ptr: _, user_chunk_ptr: _, read_user_chunk_fn: callback}
  "png_set_write_status_fn, png_set_read_user_transform_fn, png_set_write_user_transform_fn":
    {png_ptr: _, function: callback}
  png_set_progressive_read_fn:
    {png_ptr: _, progressive_ptr: _, info_fn: callback, row_fn: callback, end_fn: callback}

  # No argument gives a row's size. So info_ptr remembers png_get_rowbytes, with the height in the
  # upper 32 bits, and png_ptr remembers info_ptr, with flags in the lowest three:
  #   1  png_read_update_info has made the size exact
  #   2  a transform widens the pixels, to at most 8 bytes
  #   4  the program has a status callback, which may look at the rows
  png_read_info:
    png_ptr: remember info_ptr | (remembered(png_ptr) & 6)
    info_ptr: &measured >-
      remember png_get_rowbytes(png_ptr, info_ptr)
      + 4294967296 * u32(png_get_image_height(png_ptr, info_ptr))
  png_read_update_info:
    png_ptr: remember info_ptr | 1 | (remembered(png_ptr) & 4)
    info_ptr: *measured
  ? png_set_add_alpha, png_set_alpha_mode, png_set_alpha_mode_fixed, png_set_expand,
    png_set_expand_16, png_set_expand_gray_1_2_4_to_8, png_set_filler, png_set_gray_to_rgb,
    png_set_packing, png_set_palette_to_rgb, png_set_rgb_to_gray, png_set_rgb_to_gray_fixed,
    png_set_tRNS_to_alpha, png_set_user_transform_info
  : png_ptr: "remember remembered(png_ptr) | (remembered(png_ptr) & 1 ? 0 : 2)"
  png_set_read_status_fn: {png_ptr: remember remembered(png_ptr) | 4, read_row_fn: callback}
  png_read_row:
    png_ptr: _
    row: &row
      - out u32(remembered(remembered(png_ptr) - 1)) unchecked whole
        when (remembered(png_ptr) & 7) == 1
      - >-
        out remembered(png_ptr) & 2
        ? 8 * u32(png_get_image_width(png_ptr, remembered(png_ptr) / 8 * 8))
        : u32(remembered(remembered(png_ptr) / 8 * 8))
        when (remembered(png_ptr) & 7) != 1
    display_row: *row
  png_progressive_combine_row: {png_ptr: _, old_row: *row}
  png_read_rows:
    png_ptr: _
    row: &rows
      - rows num_rows of u32(remembered(remembered(png_ptr) - 1)) unchecked whole
        when (remembered(png_ptr) & 7) == 1
      - >-
        rows num_rows of remembered(png_ptr) & 2
        ? 8 * u32(png_get_image_width(png_ptr, remembered(png_ptr) / 8 * 8))
        : u32(remembered(remembered(png_ptr) / 8 * 8))
        when (remembered(png_ptr) & 7) != 1
    display_row: *rows
    num_rows: u32
  png_read_image:
    png_ptr: _
    image:
      - rows remembered(remembered(png_ptr) - 1) / 4294967296
        of u32(remembered(remembered(png_ptr) - 1)) unchecked whole
        when (remembered(png_ptr) & 7) == 1
      - >-
        rows remembered(remembered(png_ptr) / 8 * 8) / 4294967296 of remembered(png_ptr) & 2
        ? 8 * u32(png_get_image_width(png_ptr, remembered(png_ptr) / 8 * 8))
        : u32(remembered(remembered(png_ptr) / 8 * 8))
        when (remembered(png_ptr) & 7) != 1
  png_set_quantize: {png_ptr: _, palette: out 3 * num_palette kept by png_ptr, num_palette: i32}

  # A progressive reader doesn't call png_read_info, and learns the size from one of these.
  png_get_rowbytes:
    png_ptr: &noted remember info_ptr | remembered(png_ptr) when remembered(png_ptr) < 8
    info_ptr: &first remember png_get_rowbytes(png_ptr, info_ptr) when remembered(png_ptr) < 8
  png_get_IHDR: {png_ptr: *noted, info_ptr: *first, width: out u32, height: out u32,
                 bit_depth: out i32, color_type: out i32, interlace_method: out i32,
                 compression_method: out i32, filter_method: out i32}
  ? png_get_bKGD, png_get_eXIf, png_get_hIST, png_get_sBIT, png_get_sPLT, png_get_tIME,
    png_get_unknown_chunks
  : {png_ptr: _, info_ptr: _, value: out pointer}
  "png_get_PLTE, png_get_text": {png_ptr: _, info_ptr: _, array: out pointer, count: out i32}
  "png_get_gAMA_fixed, png_get_sRGB": {png_ptr: _, info_ptr: _, value: out i32}
  "png_get_oFFs, png_get_pHYs, png_get_pHYs_dpi":
    {png_ptr: _, info_ptr: _, x: out 4, y: out 4, unit_type: out i32}
  png_get_gAMA: {png_ptr: _, info_ptr: _, file_gamma: out 8}
  png_get_cHRM: {png_ptr: _, info_ptr: _, white_x: out 8, white_y: out 8, red_x: out 8,
                 red_y: out 8, green_x: out 8, green_y: out 8, blue_x: out 8, blue_y: out 8}
  png_get_cHRM_fixed: {png_ptr: _, info_ptr: _, white_x: out 4, white_y: out 4, red_x: out 4,
                       red_y: out 4, green_x: out 4, green_y: out 4, blue_x: out 4, blue_y: out 4}
  png_get_cHRM_XYZ:
    {png_ptr: _, info_ptr: _, red_X: out 8, red_Y: out 8, red_Z: out 8, green_X: out 8,
     green_Y: out 8, green_Z: out 8, blue_X: out 8, blue_Y: out 8, blue_Z: out 8}
  png_get_cHRM_XYZ_fixed:
    {png_ptr: _, info_ptr: _, red_X: out 4, red_Y: out 4, red_Z: out 4, green_X: out 4,
     green_Y: out 4, green_Z: out 4, blue_X: out 4, blue_Y: out 4, blue_Z: out 4}
  png_get_cICP: {png_ptr: _, info_ptr: _, colour_primaries: out u8, transfer_function: out u8,
                 matrix_coefficients: out u8, video_full_range_flag: out u8}
  png_get_cLLI: {png_ptr: _, info_ptr: _, content: out 8, frame_average: out 8}
  png_get_cLLI_fixed: {png_ptr: _, info_ptr: _, content: out 4, frame_average: out 4}
  png_get_mDCV:
    {png_ptr: _, info_ptr: _, white_x: out 8, white_y: out 8, red_x: out 8, red_y: out 8,
     green_x: out 8, green_y: out 8, blue_x: out 8, blue_y: out 8, maximum: out 8, minimum: out 8}
  png_get_mDCV_fixed:
    {png_ptr: _, info_ptr: _, white_x: out 4, white_y: out 4, red_x: out 4, red_y: out 4,
     green_x: out 4, green_y: out 4, blue_x: out 4, blue_y: out 4, maximum: out 4, minimum: out 4}
  png_get_eXIf_1: {png_ptr: _, info_ptr: _, num_exif: out u32, exif: out pointer}
  png_get_iCCP: {png_ptr: _, info_ptr: _, name: out pointer, compression_type: out i32,
                 profile: out pointer, proflen: out u32}
  png_get_pCAL: {png_ptr: _, info_ptr: _, purpose: out pointer, X0: out i32, X1: out i32,
                 type: out i32, nparams: out i32, units: out pointer, params: out pointer}
  "png_get_sCAL, png_get_sCAL_s":
    {png_ptr: _, info_ptr: _, unit: out i32, width: out 8, height: out 8}
  png_get_sCAL_fixed: {png_ptr: _, info_ptr: _, unit: out i32, width: out i32, height: out i32}
  png_get_tRNS: {png_ptr: _, info_ptr: _, trans_alpha: out pointer, num_trans: out i32,
                 trans_color: out pointer}

  png_build_grayscale_palette:
    bit_depth: i32
    palette: "out 3 * (bit_depth == 8 ? 256 : bit_depth == 4 ? 16 : 2 * bit_depth)"
  "png_convert_from_struct_tm, png_convert_from_time_t": {ptime: out 8}
  png_convert_to_rfc1123_buffer: {text: out 29}
  "png_save_int_32, png_save_uint_32": {buf: out 4}
  png_save_uint_16: {buf: out 2}

  # The simplified API. In a format, 1 is alpha, 2 colour, 4 two bytes a channel and 8 a colour map.
  "png_image_begin_read_from_memory, png_image_free": {image: out png_image}
  png_image_begin_read_from_file: {image: out png_image, file_name: path}
  "png_image_begin_read_from_stdio, png_image_write_to_stdio": {image: out png_image, file: stream}
  png_image_write_to_file: {image: out png_image, file: written path}
  png_image_write_to_memory:
    {image: out png_image, memory: out *memory_bytes, memory_bytes: out u64}
  png_image_finish_read:
    image: out png_image
    background: _
    buffer: >-
      out image->height * ((image->format & 12) == 4 ? 2 : 1)
      * (row_stride < 0 ? 0 - row_stride : row_stride ? row_stride
      : image->width * (image->format & 8 ? 1 : (image->format & 3) + 1))
    row_stride: i32
    colormap: >-
      out image->colormap_entries * ((image->format & 3) + 1) * (image->format & 4 ? 2 : 1)
      when image->format & 8

# Put libz.so.1 in the same domain. Rows and text that libpng allocates can be read only under
# "outside: read-only".
protect:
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
