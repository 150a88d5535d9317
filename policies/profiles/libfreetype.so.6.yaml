# SPDX-License-Identifier: Apache-2.0
# FreeType 2.12 and 2.13. Not covered: the program's own allocator (FT_New_Library), modules and
# lists, and the FT_Stream_Open functions. Where a struct grew in 2.13, the larger size is given.
version: 2
fits: [6.18, 6.19, 6.20]

entries: [FTC_CMapCache_Lookup, FTC_Manager_Done, FTC_Manager_RemoveFaceID, FTC_Manager_Reset,
          FTC_Node_Unref, FT_Activate_Size, FT_Angle_Diff, FT_Atan2, FT_CeilFix, FT_Cos,
          FT_ClassicKern_Free, FT_DivFix, FT_Done_FreeType, FT_Done_Glyph, FT_Done_Library,
          FT_Done_MM_Var,
          FT_Error_String, "FT_Face_*", FT_FloorFix, "FT_Get_CMap_*", FT_Get_Char_Index,
          FT_Get_Charmap_Index, FT_Get_FSType_Flags, "FT_Get_*Font_Format", FT_Get_Gasp,
          FT_Get_Module, FT_Get_Name_Index, FT_Get_Postscript_Name, FT_Get_Renderer,
          FT_Get_Sfnt_Name_Count, FT_Get_Sfnt_Table, FT_Get_TrueType_Engine_Type, "FT_GlyphSlot_*",
          FT_Glyph_Transform, FT_Has_PS_Glyph_Names, "FT_Library_SetLcd*", FT_Load_Char,
          FT_Load_Glyph, FT_MulDiv, FT_MulFix, FT_OpenType_Free, FT_Outline_Check,
          "FT_Outline_Get*Border", FT_Outline_Get_Orientation, FT_Palette_Set_Foreground_Color,
          FT_Property_Set, FT_Reference_Face, FT_Reference_Library, FT_Render_Glyph,
          FT_Request_Size, FT_RoundFix, "FT_Select_*", FT_Set_Char_Size, FT_Set_Charmap,
          FT_Set_Default_Properties, "FT_Set_MM_*", FT_Set_Named_Instance, FT_Set_Pixel_Sizes,
          FT_Set_Transform, "FT_Set_Var_*", FT_Sin, FT_Stroker_BeginSubPath, FT_Stroker_Done,
          FT_Stroker_EndSubPath, FT_Stroker_ParseOutline, FT_Stroker_Rewind, FT_Stroker_Set,
          "FT_Stroker_*To", FT_Tan, FT_TrueTypeGX_Free, FT_Vector_Length]
optional: [FT_Get_Default_Named_Instance]

structs:
  FT_FaceRec:
    size: 248
    fields: {finalizer: 96 callback}
  FT_SizeRec:
    size: 88
    fields: {finalizer: 16 callback}
  FT_StreamRec:
    size: 80
    fields: {read: 40 callback reader, close: 48 callback}
  FT_Open_Args:
    size: 64
    fields:
      flags: 0 u32
      pathname: 24 path when (flags & 7) == 4
      stream: 32 out FT_StreamRec kept when (flags & 7) == 2
  FT_Bitmap:
    size: 40
    state: none
    unchecked: true
    fields:
      rows: 0 u32
      pitch: 8 i32
      buffer: "16 out rows * (pitch < 0 ? 0 - pitch : pitch)"
  FT_Outline:
    size: 40
    state: none
    unchecked: true
    fields:
      n_contours: 0 u16
      n_points: 2 u16
      points: 8 out 16 * n_points
      tags: 16 out n_points
      contours: 24 out 2 * n_contours
  FT_Outline_Funcs:
    size: 48
    fields: {move_to: 0 callback, line_to: 8 callback, conic_to: 16 callback, cubic_to: 24 callback}
  # Flag 2 asks for spans instead of a bitmap. The library stores the outline in "source".
  FT_Raster_Params:
    size: 96
    state: none
    fields:
      target: 0 in FT_Bitmap when !(flags & 2)
      flags: 16 i32
      gray_spans: 24 callback when flags & 2

callbacks:
  reader: {stream: _, offset: _, buffer: out count, count: u64}
  requester: {face_id: _, library: _, req_data: _, aface: out pointer}

functions:
  FT_Init_FreeType: {alibrary: out pointer}
  FT_Library_Version: {library: _, amajor: out i32, aminor: out i32, apatch: out i32}
  FT_Property_Get: {library: _, module_name: _, property_name: _, value: out 32}
  FT_New_Face: {library: _, filepathname: path, face_index: _, aface: out pointer}
  FT_New_Memory_Face: {library: _, file_base: _, file_size: _, face_index: _, aface: out pointer}
  FT_Open_Face: {library: _, args: in FT_Open_Args, face_index: _, aface: out pointer}
  FT_Attach_File: {face: _, filepathname: path}
  FT_Attach_Stream: {face: _, parameters: in FT_Open_Args}
  FT_Done_Face: {face: out FT_FaceRec}
  FT_Done_Size: {size: out FT_SizeRec}
  ? FT_New_Size, FT_Get_MM_Var, FT_Get_Glyph, FT_Glyph_Copy, FT_Stroker_New, FTC_CMapCache_New,
    FTC_ImageCache_New, FTC_SBitCache_New
  : {owner: _, made: out 8 unchecked whole}
  ? FT_New_Glyph, FT_Palette_Select, FT_ClassicKern_Validate, FTC_Manager_LookupFace,
    FTC_Manager_LookupSize
  : {owner: _, which: _, made: out 8 unchecked whole}

  FT_Get_First_Char: {face: _, agindex: out 4 unchecked whole}
  FT_Get_Next_Char: {face: _, char_code: _, agindex: out 4 unchecked whole}
  FT_Get_Advance: {face: _, gindex: _, load_flags: _, padvance: out 8 unchecked whole}
  FT_Get_Advances:
    {face: _, start: _, count: u32, load_flags: _, padvances: out 8 * count unchecked whole}
  FT_Get_Kerning:
    {face: _, left_glyph: _, right_glyph: _, kern_mode: _, akerning: out 16 unchecked whole}
  FT_Get_Track_Kerning: {face: _, point_size: _, degree: _, akerning: out i64}
  FT_Get_Transform: {face: _, matrix: out 32 unchecked whole, delta: out 16 unchecked whole}
  FT_Get_Glyph_Name:
    {face: _, glyph_index: _, buffer: out buffer_max unchecked whole, buffer_max: u32}
  FT_Get_SubGlyph_Info: {glyph: _, sub_index: _, p_index: out i32, p_flags: out u32,
                         p_arg1: out i32, p_arg2: out i32, p_transform: out 32}

  FT_Get_Sfnt_Name: {face: _, idx: _, aname: out 24 unchecked whole}
  FT_Get_Sfnt_LangTag: {face: _, langID: _, alangTag: out 16}
  FT_Sfnt_Table_Info: {face: _, table_index: _, tag: out u64, length: out u64}
  FT_Load_Sfnt_Table: {face: _, tag: _, offset: _, buffer: out *length, length: out u64}
  FT_Get_BDF_Charset_ID: {face: _, acharset_encoding: out pointer, acharset_registry: out pointer}
  FT_Get_BDF_Property: {face: _, prop_name: _, aproperty: out 16}
  FT_Get_CID_From_Glyph_Index: {face: _, glyph_index: _, cid: out u32}
  FT_Get_CID_Is_Internally_CID_Keyed: {face: _, is_cid: out u8}
  FT_Get_CID_Registry_Ordering_Supplement:
    {face: _, registry: out pointer, ordering: out pointer, supplement: out i32}
  FT_Get_PFR_Advance: {face: _, gindex: _, aadvance: out i64}
  FT_Get_PFR_Kerning: {face: _, left: _, right: _, avector: out 16}
  FT_Get_PFR_Metrics: {face: _, aoutline_resolution: out u32, ametrics_resolution: out u32,
                       ametrics_x_scale: out i64, ametrics_y_scale: out i64}
  FT_Get_PS_Font_Info: {face: _, afont_info: out 56}
  FT_Get_PS_Font_Private: {face: _, afont_private: out 224}
  FT_Get_PS_Font_Value: {face: _, key: _, idx: _, value: out value_len, value_len: i64}
  FT_Get_WinFNT_Header: {face: _, aheader: out 208}
  FT_OpenType_Validate:
    {face: _, validation_flags: _, BASE_table: out pointer, GDEF_table: out pointer,
     GPOS_table: out pointer, GSUB_table: out pointer, JSTF_table: out pointer}
  FT_TrueTypeGX_Validate:
    {face: _, validation_flags: _, tables: out 8 * table_length, table_length: u32}
  FT_Gzip_Uncompress: {memory: _, output: out *output_len, output_len: out u64}

  FT_Get_Multi_Master: {face: _, amaster: out 104}
  "FT_Get_MM_Blend_Coordinates, FT_Get_Var_Blend_Coordinates, FT_Get_Var_Design_Coordinates":
    {face: _, num_coords: u32, coords: out 8 * num_coords}
  FT_Get_MM_WeightVector: {face: _, len: out u32, weightvector: out 8 * *len}
  FT_Get_Var_Axis_Flags: {master: _, axis_index: _, flags: out u32}
  FT_Get_Default_Named_Instance: {face: _, instance_index: out u32}

  FT_Palette_Data_Get: {face: _, apalette: out 40}
  FT_Get_Color_Glyph_Layer:
    {face: _, base_glyph: _, aglyph_index: out u32, acolor_index: out u32, iterator: out 16}
  FT_Get_Color_Glyph_ClipBox: {face: _, base_glyph: _, clip_box: out 64}
  FT_Get_Color_Glyph_Paint: {face: _, base_glyph: _, root_transform: _, paint: out 16}
  FT_Get_Paint_Layers: {face: _, iterator: out 16, paint: out 16}
  FT_Get_Colorline_Stops: {face: _, color_stop: out 16, iterator: out 24}
  # opaque_paint is passed by value, in two registers.
  FT_Get_Paint: {face: _, p: _, insert_root_transform: _, paint: out 88}

  "FT_Glyph_Stroke, FT_Glyph_StrokeBorder, FT_Glyph_To_Bitmap": {glyph: out 8 unchecked whole}
  FT_Glyph_Get_CBox: {glyph: _, bbox_mode: _, acbox: out 32 unchecked whole}
  "FT_Bitmap_Init, FT_Bitmap_New": {abitmap: out FT_Bitmap without buffer}
  "FT_Bitmap_Done, FT_Bitmap_Embolden": {library: _, bitmap: out FT_Bitmap without buffer}
  "FT_Bitmap_Convert, FT_Bitmap_Copy": {library: _, source: _, target: out FT_Bitmap without buffer}
  FT_Bitmap_Blend: {library: _, source: _, source_x: _, source_y: _,
                    target: out FT_Bitmap without buffer, atarget_offset: out 16}

  FT_Outline_New: {library: _, numPoints: _, numContours: _, anoutline: out 40}
  FT_Outline_Done: {library: _, outline: out 40}
  ? FT_Outline_Embolden, FT_Outline_EmboldenXY, FT_Outline_Reverse, FT_Outline_Transform,
    FT_Outline_Translate
  : {outline: out FT_Outline}
  FT_Outline_Copy: {source: _, target: out FT_Outline}
  "FT_Outline_Get_BBox, FT_Outline_Get_CBox": {outline: _, box: out 32 unchecked whole}
  FT_Outline_Decompose: {outline: _, func_interface: in FT_Outline_Funcs}
  FT_Outline_Get_Bitmap: {library: _, outline: _, abitmap: in FT_Bitmap}
  FT_Outline_Render: {library: _, outline: _, params: out FT_Raster_Params}
  FT_Stroker_GetCounts: {stroker: _, anum_points: out u32, anum_contours: out u32}
  FT_Stroker_GetBorderCounts: {stroker: _, border: _, anum_points: out u32, anum_contours: out u32}
  # These append to arrays from FT_Outline_New.
  FT_Stroker_Export: {stroker: _, outline: out 40}
  FT_Stroker_ExportBorder: {stroker: _, border: _, outline: out 40}

  FT_Matrix_Invert: {matrix: out 32 unchecked whole}
  FT_Matrix_Multiply: {a: in 32, b: out 32 unchecked whole}
  "FT_Vector_From_Polar, FT_Vector_Rotate, FT_Vector_Transform, FT_Vector_Unit":
    {vec: out 16 unchecked whole}
  FT_Vector_Polarize: {vec: _, length: out i64, angle: out i64}

  FTC_Manager_New: {library: _, max_faces: _, max_sizes: _, max_bytes: _,
                    requester: callback requester, req_data: _, amanager: out pointer}
  "FTC_ImageCache_Lookup, FTC_SBitCache_Lookup":
    {cache: _, type: _, gindex: _, found: out 8 unchecked whole, anode: out 8 unchecked whole}
  "FTC_ImageCache_LookupScaler, FTC_SBitCache_LookupScaler":
    {cache: _, scaler: _, load_flags: _, gindex: _, found: out 8 unchecked whole,
     anode: out 8 unchecked whole}
