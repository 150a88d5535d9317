# SPDX-License-Identifier: Apache-2.0
# libwebp 1.2 to 1.5, with the unpublished functions that libwebpdemux and libwebpmux call.
# A buffer with a stride is never "unchecked", since the gaps between its rows aren't the library's.
version: 2
fits: [7.1]

entries: [VP8CheckSignature, VP8LCheckSignature, WebPFree, WebPGetDecoderVersion,
          WebPGetEncoderVersion, WebPIAppend, WebPIUpdate, WebPMalloc, WebPPictureHasTransparency,
          WebPPictureIsView, "WebPSafe*", WebPValidateConfig]

structs:
  WebPBitstreamFeatures: {size: 40, state: none, unchecked: true}
  WebPConfig: {size: 116, state: none, unchecked: true}
  WebPAuxStats: {size: 188, state: none}
  WebPMemoryWriter: {size: 32, state: none, unchecked: true}
  WebPDecBuffer: {size: 120, state: none, unchecked: true}
  # Colour spaces from 11 on have planes. In the others, v's place holds the size of rgba.
  WebPDecoderConfig:
    size: 240
    state: none
    unchecked: true
    fields:
      colorspace: 40 i32
      is_external_memory: 52 i32
      rgba: "56 out (colorspace < 11 ? v : y_size) when is_external_memory"
      u: 64 out u_size when is_external_memory && colorspace >= 11
      v: 72 out v_size when is_external_memory && colorspace >= 11
      a: 80 out a_size when is_external_memory && colorspace == 12
      y_size: 104 u64
      u_size: 112 u64
      v_size: 120 u64
      a_size: 128 u64
  # The incremental decoder keeps these two, and their buffers.
  kept_config:
    size: 240
    fields:
      colorspace: 40 i32
      is_external_memory: 52 i32
      rgba: "56 out (colorspace < 11 ? v : y_size) kept by result when is_external_memory"
      u: 64 out u_size kept by result when is_external_memory && colorspace >= 11
      v: 72 out v_size kept by result when is_external_memory && colorspace >= 11
      a: 80 out a_size kept by result when is_external_memory && colorspace == 12
      y_size: 104 u64
      u_size: 112 u64
      v_size: 120 u64
      a_size: 128 u64
  kept_buffer:
    size: 120
    fields:
      colorspace: 0 i32
      is_external_memory: 12 i32
      rgba: "16 out (colorspace < 11 ? v : y_size) kept by result when is_external_memory"
      u: 24 out u_size kept by result when is_external_memory && colorspace >= 11
      v: 32 out v_size kept by result when is_external_memory && colorspace >= 11
      a: 40 out a_size kept by result when is_external_memory && colorspace == 12
      y_size: 64 u64
      u_size: 72 u64
      v_size: 80 u64
      a_size: 88 u64
  WebPPicture:
    size: 256
    state: none
    unchecked: true
    fields:
      use_argb: 0 i32
      width: 8 i32
      height: 12 i32
      y: 16 out (height - 1) * y_stride + width when !use_argb
      u: 24 out (height - 1) / 2 * uv_stride + (width + 1) / 2 when !use_argb
      v: 32 out (height - 1) / 2 * uv_stride + (width + 1) / 2 when !use_argb
      y_stride: 40 i32
      uv_stride: 44 i32
      argb: 72 out 4 * ((height - 1) * argb_stride + width) when use_argb
      argb_stride: 80 i32
      writer: 96 callback
      extra_info: 120 out (width + 15) / 16 * ((height + 15) / 16)
      stats: 128 out WebPAuxStats
      progress_hook: 144 callback
  picture_in_memory:
    size: 256
    fields: {custom_ptr: 104 out WebPMemoryWriter}

functions:
  WebPGetFeaturesInternal: {data: _, data_size: _, features: out WebPBitstreamFeatures}
  "WebPInitDecBufferInternal, WebPFreeDecBuffer": {buffer: out WebPDecBuffer}
  WebPInitDecoderConfigInternal: {config: out WebPDecoderConfig only colorspace}
  WebPDecode: {data: _, data_size: _, config: out WebPDecoderConfig}
  ? WebPGetInfo, WebPDecodeARGB, WebPDecodeBGR, WebPDecodeBGRA, WebPDecodeRGB, WebPDecodeRGBA
  : {data: _, data_size: _, width: out i32, height: out i32}
  WebPDecodeYUV: {data: _, data_size: _, width: out i32, height: out i32, u: out pointer,
                  v: out pointer, stride: out i32, uv_stride: out i32}
  ? WebPDecodeARGBInto, WebPDecodeBGRAInto, WebPDecodeBGRInto, WebPDecodeRGBAInto, WebPDecodeRGBInto
  : {data: _, data_size: _, output_buffer: out output_buffer_size, output_buffer_size: u64}
  WebPDecodeYUVInto:
    {data: _, data_size: _, luma: out luma_size, luma_size: u64, luma_stride: _, u: out u_size,
     u_size: u64, u_stride: _, v: out v_size, v_size: u64}

  WebPIDecode: {data: _, data_size: _, config: out kept_config kept by result}
  WebPINewDecoder: {output_buffer: out kept_buffer kept by result}
  WebPINewRGB:
    {csp: _, output_buffer: out output_buffer_size kept by result, output_buffer_size: u64}
  WebPINewYUV:
    {luma: out luma_size kept by result, luma_size: u64, luma_stride: _,
     u: out u_size kept by result, u_size: u64, u_stride: _,
     v: out v_size kept by result, v_size: u64}
  WebPINewYUVA:
    {luma: out luma_size kept by result, luma_size: u64, luma_stride: _,
     u: out u_size kept by result, u_size: u64, u_stride: _,
     v: out v_size kept by result, v_size: u64, v_stride: _,
     a: out a_size kept by result, a_size: u64}
  WebPIDelete: {idec: ends}
  WebPIDecGetRGB: {idec: _, last_y: out i32, width: out i32, height: out i32, stride: out i32}
  WebPIDecGetYUVA:
    {idec: _, last_y: out i32, u: out pointer, v: out pointer, a: out pointer, width: out i32,
     height: out i32, stride: out i32, uv_stride: out i32, a_stride: out i32}
  WebPIDecodedArea: {idec: _, left: out i32, top: out i32, width: out i32, height: out i32}

  "WebPConfigInitInternal, WebPConfigLosslessPreset": {config: out WebPConfig}
  WebPEncode: {config: _, picture: out WebPPicture}
  ? WebPEncodeBGR, WebPEncodeBGRA, WebPEncodeLosslessBGR, WebPEncodeLosslessBGRA,
    WebPEncodeLosslessRGB, WebPEncodeLosslessRGBA, WebPEncodeRGB, WebPEncodeRGBA
  : {pixels: _, width: _, height: _, stride: _, output: out pointer}
  "WebPMemoryWriterInit, WebPMemoryWriterClear": {writer: out WebPMemoryWriter}
  WebPMemoryWrite: {data: _, data_size: _, picture: in picture_in_memory}
  "WebPBlendAlpha, WebPCleanupTransparentArea": {picture: out WebPPicture only y u v argb}
  # These change only the picture's own fields, and pixels that they allocate.
  ? WebPPictureARGBToYUVA, WebPPictureARGBToYUVADithered, WebPPictureAlloc, WebPPictureCrop,
    WebPPictureFree, WebPPictureImportBGR, WebPPictureImportBGRA, WebPPictureImportBGRX,
    WebPPictureImportRGB, WebPPictureImportRGBA, WebPPictureImportRGBX, WebPPictureInitInternal,
    WebPPictureRescale, WebPPictureSharpARGBToYUVA, WebPPictureSmartARGBToYUVA,
    WebPPictureYUVAToARGB
  : {picture: out WebPPicture only width}
  # In place, because dst may be src.
  WebPPictureCopy: {src: _, dst: out 256}
  WebPPictureView: {src: _, left: _, top: _, width: _, height: _, dst: out 256}
  WebPPictureDistortion: {src: _, ref: _, metric_type: _, results: out 20}
  WebPPlaneDistortion: {src: _, src_stride: _, ref: _, ref_stride: _, width: _, height: _,
                        x_step: _, type: _, distortion: out 4, psnr: out 4}

  VP8GetInfo: {data: _, data_size: _, chunk_size: _, width: out i32, height: out i32}
  VP8LGetInfo: {data: _, data_size: _, width: out i32, height: out i32, has_alpha: out i32}
  WebPCopyPixels: {src: _, dst: out WebPPicture only argb}
  WebPCopyPlane: {src: _, src_stride: _, dst: out (height - 1) * dst_stride + width,
                  dst_stride: i32, width: i32, height: i32}
  WebPGetColorPalette: {pic: _, palette: out 1024}

lent:
  structs:
    WebPBitstreamFeatures:
      size: 40
      fields:
        width: 0 u32 expect width <= 16777216
        height: 4 u32 expect height <= 16777216
        rest: 8 bytes 12
        pad: 20 private 20
    # Only for RGB and its like: colour spaces from 11 on have planes.
    WebPDecoderConfig:
      size: 240
      fields:
        input: 0 bytes 20
        input_pad: 20 private 20
        colorspace: 40 u32 fixed expect colorspace < 11
        width: 44 u32
        height: >-
          48 u32 expect result || (stride > 0 && (height - 1) * stride
          + width * (colorspace in (0, 2) ? 3 : colorspace in (5, 6, 10) ? 2 : 4) <= size)
        is_external_memory: 52 i32 fixed
        rgba: [56 out size when is_external_memory, own size blank when !is_external_memory]
        stride: [64 i32 fixed when is_external_memory, i32 when !is_external_memory]
        size: [72 u64 fixed when is_external_memory, u64 when !is_external_memory]
        output_rest: 80 private 80
        options: 160 bytes 56
        options_pad: 216 private 24
    WebPDecBuffer:
      size: 120
      fields:
        unused: 0 private 12
        is_external_memory: 12 i32 fixed
        rgba: 16 frees when !is_external_memory
        rest: 24 private 96
    # The program sees only the pixels that it sets itself, in argb: none that the library imported.
    WebPPicture:
      size: 256
      cleanup: WebPPictureFree
      fields:
        format: 0 bytes 8
        width: 8 i32 fixed
        height: 12 i32 fixed
        planes: 16 private 56
        argb: 72 out 4 * ((height - 1) * argb_stride + width) when argb
        argb_stride: 80 i32 fixed when argb
        argb_pad: 84 private 12
        writer: 96 callback writer
        custom_ptr: 104 private 8
        extra_info_type: 112 private 4
        extra_info: 120 zero
        stats: 128 zero
        error_code: &error 136 u32 expect error_code < 11
        progress_hook: 144 callback progress
        user_data: 152 private 72
        memory: 224 held
        memory_argb: 232 held expect memory_argb || !before(memory_argb)
        pad: 240 private 16
    blank_picture:
      size: 256
      cleanup: WebPPictureFree
      fields:
        use_argb: 0 i32 fixed expect use_argb
        colorspace: 4 i32 fixed
        width: 8 i32 fixed
        height: 12 i32 fixed
        planes: 16 private 56
        argb: 72 new 4 * width * height expect argb || !result
        argb_stride: 80 i32 expect argb_stride == width || !argb
        others: 84 private 52
        error_code: *error
        rest: 140 private 84
        memory: 224 held
        memory_argb: 232 held
        pad: 240 private 16
    old_picture:
      size: 256
      cleanup: WebPPictureFree
      fields:
        format: 0 bytes 8
        width: 8 i32 fixed
        height: 12 i32 fixed
        planes: 16 private 56
        argb: 72 new 0
        others: 80 private 56
        error_code: *error
        rest: 140 private 84
        memory: 224 held
        memory_argb: 232 held
        pad: 240 private 16
    WebPMemoryWriter:
      size: 32
      fields:
        mem: 0 own max_size
        size: 8 u64 expect size <= max_size && (mem || !size)
        max_size: 16 u64
        pad: 24 private 8
    old_writer: {size: 32, fields: {mem: 0 frees, sizes: 8 bytes 16 blank, pad: 24 private 8}}
    picture_in_memory:
      size: 256
      fields: {before: 0 private 104, custom_ptr: 104 out WebPMemoryWriter, after: 112 private 144}

  callbacks:
    writer: {data: in size, size: u64, picture: same, returns: i32}
    progress: {percent: i32, picture: same, returns: i32}

  # 3 is VP8_STATUS_BITSTREAM_ERROR.
  functions:
    "WebPGetDecoderVersion, WebPGetEncoderVersion": {returns: i32}
    WebPMalloc: {size: u64, returns: new size}
    "WebPSafeCalloc, WebPSafeMalloc": {count: u64, size: u64, returns: new count * size}
    "WebPFree, WebPSafeFree": {block: frees, returns: &none void fails 0}

    WebPGetInfo: {data: in size, size: u64, width: out i32 blank, height: out i32 blank,
                  returns: &is_done i32 fails 0}
    # libwebpmux calls these.
    "VP8CheckSignature, VP8LCheckSignature": {data: in size, size: u64, returns: *is_done}
    VP8GetInfo: {data: in size, size: u64, chunk_size: u64, width: out i32, height: out i32,
                 returns: *is_done}
    VP8LGetInfo: {data: in size, size: u64, width: out i32, height: out i32, has_alpha: out i32,
                  returns: *is_done}
    WebPGetFeaturesInternal: {data: in size, size: u64, features: out WebPBitstreamFeatures blank,
                              version: i32, returns: &status u32 expect result <= 7 fails 3}
    WebPInitDecoderConfigInternal: {config: clears 240, version: i32, returns: *is_done}
    WebPDecode: {data: in size, size: u64, config: out WebPDecoderConfig, returns: *status}
    WebPFreeDecBuffer: {buffer: out WebPDecBuffer, returns: *none}
    "WebPDecodeARGB, WebPDecodeBGRA, WebPDecodeRGBA":
      data: in size
      size: u64
      width: &side out u32 blank
      height: *side
      returns: own 4 * *width * *height expect !result || (width && height)
    "WebPDecodeBGR, WebPDecodeRGB":
      data: in size
      size: u64
      width: *side
      height: *side
      returns: own 3 * *width * *height expect !result || (width && height)

    ? WebPDecodeARGBInto, WebPDecodeBGRAInto, WebPDecodeBGRInto, WebPDecodeRGBAInto,
      WebPDecodeRGBInto
    : {data: in size, size: u64, output: out room, room: u64, stride: i32, returns: same}

    WebPConfigInitInternal:
      {config: out 116 blank, preset: u32, quality: f32, version: i32, returns: *is_done}
    WebPValidateConfig: {config: in 116, returns: *is_done}
    WebPPictureInitInternal: {picture: clears 256, version: i32, returns: *is_done}
    "WebPPictureImportBGR, WebPPictureImportRGB":
      picture: out old_picture
      pixels: in (picture->height - 1) * stride + 3 * picture->width
      stride: i32 expect stride > 0
      returns: *is_done
    "WebPPictureImportBGRA, WebPPictureImportBGRX, WebPPictureImportRGBA, WebPPictureImportRGBX":
      picture: out old_picture
      pixels: in (picture->height - 1) * stride + 4 * picture->width
      stride: i32 expect stride > 0
      returns: *is_done
    WebPEncode: {config: in 116, picture: out WebPPicture, returns: *is_done}
    WebPPictureAlloc: {picture: out blank_picture, returns: *is_done}
    WebPPictureFree: {picture: out old_picture ends only argb, returns: *none}
    WebPMemoryWriterInit: {writer: clears 24, returns: *none}
    WebPMemoryWriterClear: {writer: out old_writer, returns: *none}
    WebPMemoryWrite: {data: in size, size: u64, picture: in picture_in_memory, returns: *is_done}
