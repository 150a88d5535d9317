# SPDX-License-Identifier: Apache-2.0
version: 2
fits: [1]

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
