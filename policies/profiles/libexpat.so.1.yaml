# SPDX-License-Identifier: Apache-2.0
version: 2
fits: [1]

optional: [XML_SetHashSalt16Bytes, XML_SetReparseDeferralEnabled]
entries: ["XML_*"]
# For the EXPAT_*_DEBUG variables.
lends: [stderr]

structs:
  XML_Encoding:
    size: 1048
    fields: {convert: 1032 callback, release: 1040 callback}
  XML_ParsingStatus: {size: 8}

callbacks:
  XML_UnknownEncodingHandler: {encodingHandlerData: _, name: _, info: out XML_Encoding}

functions:
  XML_ParserCreate_MM: {encoding: _, memsuite: hook}
  XML_GetParsingStatus: {parser: _, status: out XML_ParsingStatus}
  XML_GetInputContext: {parser: _, offset: out i32, size: out i32}
  XML_SetUnknownEncodingHandler: {parser: _, handler: callback XML_UnknownEncodingHandler}

  "XML_SetCdataSectionHandler, XML_SetDoctypeDeclHandler, XML_SetElementHandler": &pair
    {parser: _, start: callback, end: callback}
  XML_SetNamespaceDeclHandler: *pair
  "XML_SetAttlistDeclHandler, XML_SetCharacterDataHandler, XML_SetCommentHandler": &one
    {parser: _, handler: callback}
  "XML_SetDefaultHandler, XML_SetDefaultHandlerExpand, XML_SetElementDeclHandler": *one
  "XML_SetEndCdataSectionHandler, XML_SetEndDoctypeDeclHandler, XML_SetEndElementHandler": *one
  "XML_SetEndNamespaceDeclHandler, XML_SetEntityDeclHandler, XML_SetNotStandaloneHandler": *one
  "XML_SetExternalEntityRefHandler, XML_SetNotationDeclHandler, XML_SetXmlDeclHandler": *one
  "XML_SetProcessingInstructionHandler, XML_SetSkippedEntityHandler": *one
  "XML_SetStartCdataSectionHandler, XML_SetStartDoctypeDeclHandler": *one
  "XML_SetStartElementHandler, XML_SetStartNamespaceDeclHandler": *one
  XML_SetUnparsedEntityDeclHandler: *one

lent:
  structs:
    XML_Content:
      size: 32
      fields:
        type: 0 u32 expect type >= 1 && type <= 6
        quant: 4 u32 expect quant <= 3
        name: [8 string when type == 4, string nullable when type != 4]
        numchildren: 16 u32
        children: 24 in XML_Content times numchildren
    XML_Feature:
      size: 24
      last: feature == 0
      fields:
        feature: 0 u32
        name: [8 string when feature, string nullable when !feature]
        value: 16 i64

  callbacks:
    plain: {data: context, returns: void}
    name: {data: context, name: string, returns: void}
    start: {data: context, name: string, atts: strings 2, returns: void}
    text: {data: context, s: in len, len: i32, returns: void}
    instruction: {data: context, target: string, text: string, returns: void}
    prefix: {data: context, prefix: string nullable, returns: void}
    namespace: {data: context, prefix: string nullable, uri: string nullable, returns: void}
    doctype: {data: context, name: string, sysid: string nullable, pubid: string nullable,
              has_subset: i32, returns: void}
    declaration: {data: context, version: string nullable, encoding: string nullable,
                  standalone: i32, returns: void}
    element: {data: context, name: string, model: own XML_Content, returns: void}
    attribute: {data: context, element: string, name: string, type: string,
                default: string nullable, is_required: i32, returns: void}
    entity: {data: context, name: string, is_parameter: i32, value: in length nullable,
             length: i32, base: string nullable, systemId: string nullable,
             publicId: string nullable, notation: string nullable, returns: void}
    unparsed: {data: context, name: string, base: string nullable, systemId: string nullable,
               publicId: string nullable, notation: string nullable, returns: void}
    notation: {data: context, name: string, base: string nullable, systemId: string nullable,
               publicId: string nullable, returns: void}
    skipped: {data: context, name: string, is_parameter: i32, returns: void}
    question: {data: context, returns: i32}
    external: {parser: handle, context: string nullable, base: string nullable,
               systemId: string nullable, publicId: string nullable, returns: i32}
    # An encoding with a "convert" function is stopped when the library calls that.
    encoding: {data: context 2, name: string, info: out 1048, returns: i32}

  # 0 is XML_STATUS_ERROR, and 23 is XML_ERROR_UNEXPECTED_STATE.
  functions:
    XML_ExpatVersion: {returns: string}
    XML_ExpatVersionInfo: {returns: bytes 12}
    XML_GetFeatureList: {returns: in XML_Feature list}
    XML_ErrorString:
      code: i32
      returns: [string when code >= 1 && code <= 43, string nullable]
    XML_ParserCreate: {encoding: string, returns: handle}
    XML_ParserCreateNS: {encoding: string, separator: i8, returns: handle}
    XML_ParserCreate_MM: {encoding: string, memsuite: hook, separator: in 1, returns: handle}
    XML_ExternalEntityParserCreate: {parser: handle, context: string, encoding: string, returns: handle}
    XML_ParserFree: {parser: handle ends, returns: &none void fails 0}
    XML_FreeContentModel: {parser: handle, model: frees, returns: *none}

    XML_Parse:
      {parser: handle, s: in len, len: i32, isFinal: i32, returns: &status u32 expect result <= 2 fails 0}
    XML_GetBuffer: {parser: handle, len: i32, returns: room len}
    XML_ParseBuffer: {parser: handle fills len, len: i32, isFinal: i32, returns: *status}
    XML_StopParser: {parser: handle, resumable: u8, returns: *status}
    XML_ResumeParser: {parser: handle, returns: *status}
    XML_DefaultCurrent: {parser: handle, returns: *none}

    XML_GetErrorCode: {parser: handle, returns: u32 expect result < 64 fails 23}
    "XML_GetCurrentByteIndex, XML_GetCurrentColumnNumber, XML_GetCurrentLineNumber":
      {parser: handle, returns: i64 fails 0}
    XML_GetCurrentByteCount: {parser: handle, returns: i32 fails 0}
    XML_GetSpecifiedAttributeCount:
      {parser: handle, returns: i32 expect result <= strings() && !(result & 1) fails 0}
    XML_GetIdAttributeIndex: {parser: handle, returns: i32 expect result >= -1 && result < strings() fails -1}
    XML_GetParsingStatus: {parser: handle, status: out 8 blank, returns: *none}
    XML_GetBase: {parser: handle, returns: string nullable}
    XML_GetInputContext:
      parser: handle
      offset: out i32 blank expect *offset >= 0 && *offset <= *size
      size: out i32 blank
      returns: in *size nullable

    XML_SetUserData: {parser: handle, data: context, returns: *none}
    "XML_SetBase, XML_SetEncoding": {parser: handle, text: string, returns: *status}
    XML_SetHashSalt: {parser: handle, salt: u64, returns: i32 fails 0}
    XML_SetParamEntityParsing: {parser: handle, parsing: u32, returns: i32 fails 0}
    XML_SetReturnNSTriplet: {parser: handle, do_nst: i32, returns: *none}
    XML_UseForeignDTD: {parser: handle, useDTD: u8, returns: u32 expect result < 64 fails 23}
    XML_SetReparseDeferralEnabled: {parser: handle, enabled: u8, returns: u8 fails 0}
    XML_SetHashSalt16Bytes: {parser: handle, salt: in 16, returns: u8 fails 0}
    "XML_Set*ActivationThreshold": {parser: handle, bytes: u64, returns: u8 fails 0}
    "XML_Set*MaximumAmplification": {parser: handle, factor: f32, returns: u8 fails 0}

    XML_SetUnknownEncodingHandler:
      {parser: handle, handler: callback encoding, data: context 2, returns: *none}
    "XML_SetStartCdataSectionHandler, XML_SetEndCdataSectionHandler, XML_SetEndDoctypeDeclHandler":
      {parser: handle, handler: callback plain, returns: *none}
    "XML_SetCommentHandler, XML_SetEndElementHandler":
      {parser: handle, handler: callback name, returns: *none}
    XML_SetStartElementHandler: {parser: handle, handler: callback start, returns: *none}
    "XML_SetCharacterDataHandler, XML_SetDefaultHandler, XML_SetDefaultHandlerExpand":
      {parser: handle, handler: callback text, returns: *none}
    XML_SetProcessingInstructionHandler: {parser: handle, handler: callback instruction, returns: *none}
    XML_SetEndNamespaceDeclHandler: {parser: handle, handler: callback prefix, returns: *none}
    XML_SetStartNamespaceDeclHandler: {parser: handle, handler: callback namespace, returns: *none}
    XML_SetStartDoctypeDeclHandler: {parser: handle, handler: callback doctype, returns: *none}
    XML_SetXmlDeclHandler: {parser: handle, handler: callback declaration, returns: *none}
    XML_SetElementDeclHandler: {parser: handle, handler: callback element, returns: *none}
    XML_SetAttlistDeclHandler: {parser: handle, handler: callback attribute, returns: *none}
    XML_SetEntityDeclHandler: {parser: handle, handler: callback entity, returns: *none}
    XML_SetUnparsedEntityDeclHandler: {parser: handle, handler: callback unparsed, returns: *none}
    XML_SetNotationDeclHandler: {parser: handle, handler: callback notation, returns: *none}
    XML_SetSkippedEntityHandler: {parser: handle, handler: callback skipped, returns: *none}
    XML_SetNotStandaloneHandler: {parser: handle, handler: callback question, returns: *none}
    XML_SetExternalEntityRefHandler: {parser: handle, handler: callback external, returns: *none}
    XML_SetCdataSectionHandler:
      {parser: handle, start: callback plain, end: callback plain, returns: *none}
    XML_SetDoctypeDeclHandler:
      {parser: handle, start: callback doctype, end: callback plain, returns: *none}
    XML_SetElementHandler:
      {parser: handle, start: callback start, end: callback name, returns: *none}
    XML_SetNamespaceDeclHandler:
      {parser: handle, start: callback namespace, end: callback prefix, returns: *none}
