# SPDX-License-Identifier: Apache-2.0
# giflib 5.2.
version: 2
fits: [7.2]

entries: [DGifGetGifVersion, DGifGetImageDesc, DGifGetImageHeader, DGifGetPixel, DGifGetScreenDesc,
          DGifSlurp, EGifGCBToSavedExtension, EGifGetGifVersion, "EGifPut*", EGifSetGifVersion,
          EGifSpew, GifApplyTranslation, GifBitSize, "GifDraw*", GifErrorString, GifFreeMapObject,
          GifFreeSavedImages, GifMakeMapObject, GifMakeSavedImage]

structs:
  GifFileType:
    size: 120
    fields: {Width: 48 i32}

callbacks:
  reader: {GifFile: _, buffer: out length, length: i32}

functions:
  DGifOpen: {userPtr: _, readFunc: callback reader, Error: out i32}
  DGifOpenFileName: {GifFileName: path, Error: out i32}
  "DGifOpenFileHandle, EGifOpenFileHandle": {GifFileHandle: descriptor, Error: out i32}
  "DGifCloseFile, EGifCloseFile": {GifFile: _, ErrorCode: out i32}
  "DGifGetRecordType, DGifGetLZCodes": {GifFile: _, value: out 4 unchecked whole}
  "DGifGetCode, DGifGetExtension": {GifFile: _, code: out i32, block: out pointer}
  "DGifGetCodeNext, DGifGetExtensionNext": {GifFile: _, block: out pointer}
  # A length of 0 means the image's width.
  DGifGetLine:
    GifFile: in GifFileType
    GifLine: "out (GifLineLen ? GifLineLen : GifFile->Width) unchecked whole"
    GifLineLen: i32
  DGifExtensionToGCB: {GifExtensionLength: _, GifExtension: _, GCB: out 16}
  DGifSavedExtensionToGCB: {GifFile: _, ImageIndex: _, GCB: out 16}

  EGifOpen: {userPtr: _, writeFunc: callback, Error: out i32}
  EGifOpenFileName: {GifFileName: written path, GifTestExistence: _, Error: out i32}
  # It masks the pixels where they are.
  EGifPutLine:
    GifFile: in GifFileType
    GifLine: "out (GifLineLen ? GifLineLen : GifFile->Width) unchecked whole"
    GifLineLen: i32
  EGifGCBToExtension: {GCB: _, GifExtension: out 4}
  "GifAddExtensionBlock, GifFreeExtensions":
    {ExtensionBlock_Count: out i32, ExtensionBlocks: out pointer}
  GifUnionColorMap: {ColorIn1: _, ColorIn2: _, ColorTransIn2: out 256}
  GifQuantizeBuffer:
    {Width: u32, Height: u32, ColorMapSize: out i32, RedInput: _, GreenInput: _, BlueInput: _,
     OutputBuffer: out Width * Height, OutputColorMap: out 3 * *ColorMapSize}
