# SPDX-License-Identifier: Apache-2.0
# libtiff 4.5 to 4.7. Not covered: TIFFVGetField, and codecs or tag methods of the program's own.
version: 2
fits: [6.0, 6.1]
lends: [stderr]

entries: [TIFFCheckTile, TIFFCheckpointDirectory, TIFFClientdata, "TIFFCompute*", "TIFFCreate*",
          "TIFFCurrent*", TIFFDataWidth, TIFFDefaultStripSize, TIFFDeferStrileArrayWriting,
          "TIFFError*", "TIFFField*", TIFFFileName, TIFFFileno, "TIFFFind*", "TIFFFlush*",
          TIFFForceStrileArrayWriting, TIFFFreeDirectory, TIFFGetBitRevTable, TIFFGetClientInfo,
          TIFFGetConfiguredCODECs, TIFFGetMode, TIFFGetStrileByteCount, TIFFGetStrileOffset,
          "TIFFGetTagList*", TIFFGetVersion, "TIFFIs*", TIFFLastDirectory, TIFFMergeFieldInfo,
          "TIFFNumberOf*", TIFFOpenOptionsAlloc, TIFFOpenOptionsFree, "TIFFOpenOptionsSetMax*",
          "TIFFRead*Directory", TIFFRewriteDirectory, TIFFSetClientInfo, TIFFSetClientdata,
          TIFFSetCompressionScheme, TIFFSetDirectory, TIFFSetField, TIFFSetFileName, TIFFSetMode,
          TIFFSetSubDirectory, TIFFSetWriteOffset, TIFFSetupStrips, "TIFF*Size", "TIFF*Size64",
          TIFFUnlinkDirectory, TIFFUnsetField, "TIFFWarning*", TIFFWriteCheck, TIFFWriteDirectory,
          "TIFFWriteRaw*", "_TIFFCheck*", _TIFFClampDoubleToUInt32, "_TIFFGet*Fields",
          "_TIFFMultiply*", _TIFFRewriteField, _TIFFfree, _TIFFmalloc, _TIFFmemcmp, _TIFFrealloc]

structs:
  va_list: {size: 24, state: none, unchecked: true}
  TIFFCIELabToRGB: {size: 18124, state: none}
  TIFFRGBAImage:
    size: 144
    state: none
    unchecked: true
    fields: {tif: 0 _, get: 64 callback, put: 72 callback}

callbacks:
  reader: {handle: _, buffer: out size, size: i64}
  mapper: {handle: _, base: out pointer, size: out u64}

functions:
  # The mode is read-only if it starts with "r" (114) and not with "r+" (43).
  "TIFFOpen, TIFFOpenExt":
    name:
      - path when (*mode & 255) == 114 && *mode / 256 != 43
      - written path when (*mode & 255) != 114 || *mode / 256 == 43
    mode: u16*
  "TIFFFdOpen, TIFFFdOpenExt": {fd: descriptor}
  TIFFSetFileno: {tif: _, fd: descriptor}
  "TIFFClientOpen, TIFFClientOpenExt":
    {name: _, mode: _, clientdata: _, readproc: callback reader, writeproc: callback,
     seekproc: callback, closeproc: callback, sizeproc: callback, mapproc: callback mapper,
     unmapproc: callback}
  "TIFFClose, TIFFCleanup": {tif: ends}
  "TIFFReadBufferSetup, TIFFWriteBufferSetup": {tif: _, bp: out size kept by tif, size: i64}
  ? TIFFSetErrorHandler, TIFFSetErrorHandlerExt, TIFFSetWarningHandler, TIFFSetWarningHandlerExt,
    TIFFSetTagExtender
  : {handler: callback}
  "TIFFOpenOptionsSetErrorHandlerExtR, TIFFOpenOptionsSetWarningHandlerExtR":
    {opts: _, handler: callback}
  TIFFPrintDirectory: {tif: _, fd: stream}

  # The tag decides how many values there are. One that passes a count has two. Every part of a
  # size is worked out, so for an unknown tag TIFFFieldPassCount gets tif instead of null.
  "TIFFGetField, TIFFGetFieldDefaulted":
    tif: _
    tag: u32
    first: >-
      out tag in (258, 259, 262, 263, 266, 274, 277, 280, 281, 284, 296, 297, 317, 321, 330, 338,
      339, 530, 531) ? 2 : tag in (254, 256, 257, 278, 282, 283, 286, 287, 322, 323) ? 4 : 8
    second: >-
      out tag in (297, 321, 336, 530) ? 2 : 8
      when tag in (297, 301, 320, 321, 330, 336, 338, 347, 519, 520, 521, 530) || tag != 333
      && i32(TIFFFieldPassCount(TIFFFindField(tif, tag, 0) ? TIFFFindField(tif, tag, 0) : tif))
    third: out pointer when tag in (301, 320)
  TIFFVSetField: {tif: _, tag: _, ap: out va_list}
  "TIFFGetStrileByteCountWithErr, TIFFGetStrileOffsetWithErr": {tif: _, strile: _, pbErr: out i32}
  TIFFDefaultTileSize: {tif: _, width: out u32, height: out u32}
  TIFFWriteCustomDirectory: {tif: _, pdiroff: out u64}

  TIFFReadScanline: {tif: _, buf: out TIFFScanlineSize(tif) unchecked whole}
  TIFFReadTile: {tif: _, buf: out TIFFTileSize(tif) unchecked whole}
  TIFFReadEncodedStrip:
    tif: _
    strip: _
    buf: [out size unchecked whole when size >= 0, out TIFFStripSize(tif) when size < 0]
    size: i64
  TIFFReadEncodedTile:
    tif: _
    tile: _
    buf: [out size unchecked whole when size >= 0, out TIFFTileSize(tif) when size < 0]
    size: i64
  "TIFFReadRawStrip, TIFFReadRawTile":
    tif: _
    strile: u32
    buf: [out size when size >= 0, "out TIFFGetStrileByteCount(tif, strile) when size < 0"]
    size: i64
  TIFFReadFromUserBuffer: {tif: _, strile: _, inbuf: out insize, insize: i64,
                           outbuf: out outsize unchecked whole, outsize: i64}

  "TIFFReadRGBAImage, TIFFReadRGBAImageOriented":
    {tif: _, width: u32, height: u32, raster: out 4 * width * height unchecked whole}
  # No function gives the number of pixels, so these allow for the most: one for each bit.
  "TIFFReadRGBAStrip, TIFFReadRGBAStripExt": {tif: _, row: _, raster: out 32 * TIFFStripSize(tif)}
  "TIFFReadRGBATile, TIFFReadRGBATileExt":
    {tif: _, col: _, row: _, raster: out 32 * TIFFTileSize(tif)}
  TIFFRGBAImageOK: {tif: _, emsg: out 1024}
  TIFFRGBAImageBegin: {img: out TIFFRGBAImage only tif, tif: _, stop: _, emsg: out 1024}
  TIFFRGBAImageGet: {img: out TIFFRGBAImage, raster: out 4 * w * h, w: u32, h: u32}
  TIFFRGBAImageEnd: {img: out TIFFRGBAImage only tif}
  TIFFCIELabToRGBInit: {cielab: out TIFFCIELabToRGB}
  TIFFCIELabToXYZ: {cielab: _, l: _, a: _, b: _, X: out 4, Y: out 4, Z: out 4}
  TIFFXYZToRGB: {cielab: _, r: out u32, g: out u32, b: out u32}
  # The tables follow the struct, and it points to them.
  TIFFYCbCrToRGBInit: {ycbcr: out 48 + 4 * 256 + 5 * 4 * 256}
  TIFFYCbCrtoRGB: {ycbcr: _, Y: _, Cb: _, Cr: _, r: out u32, g: out u32, b: out u32}

  # Predictors and byte swaps change what is to be written.
  TIFFWriteScanline: {tif: _, buf: out TIFFScanlineSize(tif)}
  TIFFWriteTile: {tif: _, buf: out TIFFTileSize(tif)}
  "TIFFWriteEncodedStrip, TIFFWriteEncodedTile": {tif: _, strile: _, data: out cc, cc: i64}

  TIFFSwabShort: {value: out 2 unchecked whole}
  "TIFFSwabLong, TIFFSwabFloat": {value: out 4 unchecked whole}
  "TIFFSwabLong8, TIFFSwabDouble": {value: out 8 unchecked whole}
  TIFFReverseBits: {values: out n unchecked whole, n: i64}
  TIFFSwabArrayOfShort: {values: out 2 * n unchecked whole, n: i64}
  TIFFSwabArrayOfTriples: {values: out 3 * n unchecked whole, n: i64}
  "TIFFSwabArrayOfLong, TIFFSwabArrayOfFloat": {values: out 4 * n unchecked whole, n: i64}
  "TIFFSwabArrayOfLong8, TIFFSwabArrayOfDouble": {values: out 8 * n unchecked whole, n: i64}
  "_TIFFmemcpy, _TIFFmemset": {target: out c unchecked whole, source: _, c: i64}
