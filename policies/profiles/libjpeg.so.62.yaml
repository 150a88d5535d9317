# SPDX-License-Identifier: Apache-2.0
# libjpeg-turbo 2.1, with libjpeg 6b's interface. The methods of cinfo->mem need no rules.
version: 2
fits: [62.3]
lends: [stderr, exit]

entries: [jdiv_round_up, jpeg_abort, jpeg_alloc_huff_table, jpeg_alloc_quant_table,
          jpeg_quality_scaling, jround_up]

structs:
  jpeg_error_mgr:
    size: 168
    state: none
    unchecked: true
    fields:
      error_exit: 0 callback
      emit_message: 8 callback
      output_message: 16 callback
      format_message: 24 callback format_message
      reset_error_mgr: 32 callback
  jpeg_progress_mgr:
    size: 32
    state: none
    unchecked: true
    fields: {progress_monitor: 0 callback}
  jpeg_source_mgr:
    size: 56
    state: none
    unchecked: true
    fields:
      init_source: 16 callback
      fill_input_buffer: 24 callback
      skip_input_data: 32 callback
      resync_to_restart: 40 callback
      term_source: 48 callback
  jpeg_destination_mgr:
    size: 40
    state: none
    unchecked: true
    fields:
      # Not a cursor: the encoder fills the buffer and calls back before it moves the pointer.
      next_output_byte: 0 out free_in_buffer
      free_in_buffer: 8 u64
      init_destination: 16 callback
      empty_output_buffer: 24 callback
      term_destination: 32 callback
  # v_samp_factor, width_in_blocks and DCT_scaled_size of the first four jpeg_component_info.
  components:
    size: 384
    fields:
      v_samp0: 12 i32
      blocks0: 28 u32
      scale0: 36 i32
      v_samp1: 108 i32
      blocks1: 124 u32
      scale1: 132 i32
      v_samp2: 204 i32
      blocks2: 220 u32
      scale2: 228 i32
      v_samp3: 300 i32
      blocks3: 316 u32
      scale3: 324 i32
  jpeg_decompress_struct:
    size: 632
    state: mem
    unchecked: true
    fields:
      err: 0 out jpeg_error_mgr
      mem: 8 _
      progress: 16 out jpeg_progress_mgr
      src: 40 out jpeg_source_mgr
      num_components: 56 i32
      out_color_space: 64 i32
      output_width: 136 u32
      output_components: 148 i32
      comp_info: 304 in components
      max_v_samp_factor: 412 i32
  jpeg_compress_struct:
    size: 520
    state: mem
    unchecked: true
    fields:
      err: 0 out jpeg_error_mgr
      mem: 8 _
      progress: 16 out jpeg_progress_mgr
      dest: 40 out jpeg_destination_mgr

callbacks:
  format_message: {cinfo: _, buffer: out 200}

functions:
  jpeg_std_error: {err: out jpeg_error_mgr}
  jpeg_destroy: {cinfo: ends}

  jpeg_CreateDecompress: {cinfo: out jpeg_decompress_struct only err}
  jpeg_destroy_decompress: {cinfo: [out jpeg_decompress_struct only mem, ends]}
  ? jpeg_abort_decompress, jpeg_calc_output_dimensions, jpeg_consume_input, jpeg_finish_decompress,
    jpeg_finish_output, jpeg_has_multiple_scans, jpeg_input_complete, jpeg_mem_src,
    jpeg_new_colormap, jpeg_read_coefficients, jpeg_read_header, jpeg_resync_to_restart,
    jpeg_save_markers, jpeg_skip_scanlines
  : {cinfo: out jpeg_decompress_struct}
  jpeg_stdio_src: {cinfo: out jpeg_decompress_struct, infile: stream}
  jpeg_set_marker_processor: {cinfo: out jpeg_decompress_struct, marker_code: _, routine: callback}
  jpeg_read_icc_profile:
    {cinfo: out jpeg_decompress_struct, icc_data_ptr: out pointer, icc_data_len: out u32}
  # These settle the size of a row. Colour space 16 packs three components into two bytes.
  "jpeg_start_decompress, jpeg_start_output":
    cinfo: &sizes_rows
      - out jpeg_decompress_struct
      - "remember cinfo->output_width
        * (cinfo->out_color_space == 16 ? 2 : cinfo->output_components)"
  jpeg_crop_scanline: {cinfo: *sizes_rows, xoffset: out u32, width: out u32}
  # A call fills at most two groups of max_v_samp_factor rows, however many it is offered.
  jpeg_read_scanlines:
    cinfo: out jpeg_decompress_struct
    scanlines: >-
      rows (max_lines < 2 * cinfo->max_v_samp_factor ? max_lines : 2 * cinfo->max_v_samp_factor)
      of remembered(cinfo) unchecked whole
    max_lines: u32
  jpeg_read_raw_data:
    cinfo: out jpeg_decompress_struct
    data:
      - pointer at 0 to rows cinfo->comp_info->v_samp0 * cinfo->comp_info->scale0
        of cinfo->comp_info->blocks0 * cinfo->comp_info->scale0 unchecked whole
        when cinfo->num_components > 0
      - pointer at 8 to rows cinfo->comp_info->v_samp1 * cinfo->comp_info->scale1
        of cinfo->comp_info->blocks1 * cinfo->comp_info->scale1 unchecked whole
        when cinfo->num_components > 1
      - pointer at 16 to rows cinfo->comp_info->v_samp2 * cinfo->comp_info->scale2
        of cinfo->comp_info->blocks2 * cinfo->comp_info->scale2 unchecked whole
        when cinfo->num_components > 2
      - pointer at 24 to rows cinfo->comp_info->v_samp3 * cinfo->comp_info->scale3
        of cinfo->comp_info->blocks3 * cinfo->comp_info->scale3 unchecked whole
        when cinfo->num_components > 3

  jpeg_CreateCompress: {cinfo: out jpeg_compress_struct only err}
  jpeg_destroy_compress: {cinfo: [out jpeg_compress_struct only mem, ends]}
  # The destination's buffer may not be set before jpeg_start_compress.
  ? jpeg_abort_compress, jpeg_add_quant_table, jpeg_default_colorspace, jpeg_set_colorspace,
    jpeg_set_defaults, jpeg_set_linear_quality, jpeg_set_quality, jpeg_simple_progression,
    jpeg_suppress_tables
  : {cinfo: out jpeg_compress_struct without dest}
  ? jpeg_finish_compress, jpeg_start_compress, jpeg_write_coefficients, jpeg_write_icc_profile,
    jpeg_write_m_byte, jpeg_write_m_header, jpeg_write_marker, jpeg_write_raw_data,
    jpeg_write_scanlines, jpeg_write_tables
  : {cinfo: out jpeg_compress_struct}
  jpeg_copy_critical_parameters: {srcinfo: _, dstinfo: out jpeg_compress_struct without dest}
  jpeg_stdio_dest: {cinfo: out jpeg_compress_struct without dest, outfile: stream}
  jpeg_mem_dest:
    cinfo: out jpeg_compress_struct without dest
    outbuffer: [out pointer kept by cinfo, pointer to out *outsize kept by cinfo]
    outsize: out u64 kept by cinfo

  # What jpegtran's transforms call.
  jcopy_block_row: {input_row: _, output_row: out 128 * num_blocks, num_blocks: u32}
  jzero_far: {target: out bytestozero, bytestozero: u64}
