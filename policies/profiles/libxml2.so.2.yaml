# SPDX-License-Identifier: Apache-2.0
# Files that only a document names, such as its DTD and its entities, are not lent.
version: 2
fits: [2.9]

entries: ["xml*", "html*", "__xml*", "__html*", "UTF8To*", inputPop, inputPush, namePop, namePush,
          nodePop, nodePush, valuePop, valuePush]
# The name "-" means one of the first two.
lends: [stdin, stdout, stderr]
reads-files: [/etc/xml/, /usr/share/xml/, /usr/share/sgml/]

# Programs store their functions straight in these, which are mostly the library's own memory.
structs:
  xmlSAXHandler:
    size: 256
    fields:
      internalSubset: 0 callback
      isStandalone: 8 callback
      hasInternalSubset: 16 callback
      hasExternalSubset: 24 callback
      resolveEntity: 32 callback
      getEntity: 40 callback
      entityDecl: 48 callback
      notationDecl: 56 callback
      attributeDecl: 64 callback
      elementDecl: 72 callback
      unparsedEntityDecl: 80 callback
      setDocumentLocator: 88 callback
      startDocument: 96 callback
      endDocument: 104 callback
      startElement: 112 callback
      endElement: 120 callback
      reference: 128 callback
      characters: 136 callback
      ignorableWhitespace: 144 callback
      processingInstruction: 152 callback
      comment: 160 callback
      warning: 168 callback
      error: 176 callback
      fatalError: 184 callback
      getParameterEntity: 192 callback
      cdataBlock: 200 callback
      externalSubset: 208 callback
      # The rest is there only if this is XML_SAX2_MAGIC.
      initialized: 216 i32
      startElementNs: 232 callback when initialized == -554844497
      endElementNs: 240 callback when initialized == -554844497
      serror: 248 callback when initialized == -554844497
  xmlParserCtxt:
    size: 752
    fields: {sax: 0 in xmlSAXHandler, vctxt.error: 168 callback, vctxt.warning: 176 callback}
  xmlValidCtxt:
    size: 112
    fields: {error: 8 callback, warning: 16 callback}
  xmlParserInputBuffer:
    size: 64
    fields: {readcallback: 8 callback read, closecallback: 16 callback}
  xmlXPathContext:
    size: 376
    fields: {varLookupFunc: 144 callback, funcLookupFunc: 184 callback, error: 224 callback}
  xmlError: {size: 88}
  va_list: {size: 24, state: none, unchecked: true}

callbacks:
  read: {context: _, buffer: out len, len: i32}
  convert: {output: out *outlen, outlen: out i32, input: _, inlen: out i32}
  loader: {URL: path, ID: _, context: _}

functions:
  # Parsing files
  "xmlParseFile, xmlParseEntity, xmlParseCatalogFile, xmlReadFile, xmlRecoverFile": &path
    {filename: path}
  "xmlCreateFileParserCtxt, xmlCreateURLParserCtxt, xmlCreateEntityParserCtxt": *path
  "htmlParseFile, htmlReadFile, htmlCreateFileParserCtxt": *path
  "xmlParserInputBufferCreateFilename, __xmlParserInputBufferCreateFilename": *path
  "xmlCheckFilename, xmlFileOpen, xmlLoadExternalEntity, xmlNoNetExternalEntityLoader": *path
  "xmlNewTextReaderFilename, xmlReaderForFile, xmlLoadACatalog, xmlLoadSGMLSuperCatalog": *path
  "xmlLoadCatalog, xmlLoadCatalogs, xmlRelaxNGNewParserCtxt, xmlSchemaNewParserCtxt":
    {filename: path kept}
  xmlSchematronNewParserCtxt: {filename: path kept}
  "xmlNewInputFromFile, xmlParseDTD, xmlReaderNewFile, xmlSchemaValidateFile":
    {first: _, filename: path}
  "xmlReadFd, htmlReadFd, xmlReaderForFd, xmlParserInputBufferCreateFd": {fd: descriptor}
  xmlReaderNewFd: {reader: _, fd: descriptor}
  xmlParserInputBufferCreateFile: {file: stream}
  xmlFileRead: {context: _, buffer: out len, len: i32}

  # Parsing through the program's functions
  "xmlReadIO, htmlReadIO, xmlReaderForIO, xmlParserInputBufferCreateIO":
    {ioread: callback read, ioclose: callback}
  xmlReaderNewIO: {reader: _, ioread: callback read, ioclose: callback}
  xmlRegisterInputCallbacks:
    {matchFunc: callback, openFunc: callback, readFunc: callback read, closeFunc: callback}
  xmlSetExternalEntityLoader: {f: callback loader}
  "xmlNewTextReader, xmlParserInputBufferGrow, xmlParserInputBufferRead, xmlFreeParserInputBuffer":
    {input: in xmlParserInputBuffer}
  "xmlNewIOInputStream, xmlTextReaderSetup": {owner: _, input: in xmlParserInputBuffer}

  # Parsing with a context
  "xmlParseDocument, xmlParseChunk, xmlParseExtParsedEnt, xmlParseContent, xmlParseElement": &context
    {ctxt: in xmlParserCtxt}
  "xmlCtxtReadDoc, xmlCtxtReadMemory, xmlCtxtReset, xmlCtxtResetPush, xmlCtxtUseOptions": *context
  "htmlParseDocument, htmlParseChunk, htmlParseElement, htmlCtxtReadDoc, htmlCtxtReadMemory": *context
  "htmlCtxtReset, htmlCtxtUseOptions, xmlParseExternalSubset": *context
  "xmlCtxtReadFile, htmlCtxtReadFile": {ctxt: in xmlParserCtxt, filename: path}
  "xmlCtxtReadFd, htmlCtxtReadFd": {ctxt: in xmlParserCtxt, fd: descriptor}
  "xmlCtxtReadIO, htmlCtxtReadIO": {ctxt: in xmlParserCtxt, ioread: callback read, ioclose: callback}
  xmlParseCtxtExternalEntity: {ctxt: in xmlParserCtxt, URL: path, ID: _, lst: out pointer}
  xmlParseInNodeContext: {node: _, data: _, datalen: _, options: _, lst: out pointer}

  # SAX
  "xmlSAXParseDoc, xmlSAXParseMemory, xmlSAXParseMemoryWithData, xmlSAXUserParseMemory": &sax
    {sax: in xmlSAXHandler}
  "xmlCreatePushParserCtxt, htmlCreatePushParserCtxt": *sax
  "xmlSAXParseFile, xmlSAXParseFileWithData, xmlSAXParseEntity":
    {sax: in xmlSAXHandler, filename: path}
  "xmlSAXUserParseFile, xmlSAXParseDTD": {sax: in xmlSAXHandler, second: _, filename: path}
  xmlIOParseDTD: {sax: in xmlSAXHandler, input: in xmlParserInputBuffer}
  xmlCreateIOParserCtxt:
    {sax: in xmlSAXHandler, user_data: _, ioread: callback read, ioclose: callback}
  htmlSAXParseDoc: {cur: _, encoding: _, sax: in xmlSAXHandler}
  htmlSAXParseFile: {filename: path, encoding: _, sax: in xmlSAXHandler}
  "xmlParseBalancedChunkMemory, xmlParseBalancedChunkMemoryRecover":
    {doc: _, sax: in xmlSAXHandler, user_data: _, depth: _, string: _, lst: out pointer}
  xmlParseExternalEntity:
    {doc: _, sax: in xmlSAXHandler, user_data: _, depth: _, URL: path, ID: _, lst: out pointer}
  "xmlSAXVersion, xmlSAX2InitDefaultSAXHandler, xmlSAX2InitHtmlDefaultSAXHandler": {hdlr: out 256}

  # Errors, and other functions for the whole library
  "xmlSetGenericErrorFunc, xmlSetStructuredErrorFunc, xmlThrDefSetGenericErrorFunc": &second
    {owner: _, handler: callback}
  "xmlThrDefSetStructuredErrorFunc, xmlTextReaderSetErrorHandler": *second
  xmlTextReaderSetStructuredErrorHandler: *second
  xmlTextReaderGetErrorHandler: {reader: _, f: out pointer, arg: out pointer}
  initGenericErrorDefaultFunc: {handler: pointer to callback}
  xmlCopyError: {source: _, target: out xmlError}
  xmlResetError: {err: out xmlError}
  "xmlRegisterNodeDefault, xmlDeregisterNodeDefault, xmlThrDefRegisterNodeDefault": &first
    {func: callback}
  "xmlThrDefDeregisterNodeDefault, xmlParserInputBufferCreateFilenameDefault": *first
  xmlOutputBufferCreateFilenameDefault: *first
  xmlMemGet:
    {freeFunc: out pointer, mallocFunc: out pointer, reallocFunc: out pointer,
     strdupFunc: out pointer}

  # Validation
  "xmlValidateDocument, xmlValidateDocumentFinal, xmlValidateDtd, xmlValidateDtdFinal": &valid
    {ctxt: in xmlValidCtxt}
  "xmlValidateElement, xmlValidateOneElement, xmlValidateRoot": *valid
  xmlValidGetPotentialChildren: {ctree: _, names: out max * 8, len: out i32, max: i32}
  xmlValidGetValidElements: {prev: _, next: _, names: out max * 8, max: i32}
  "xmlRelaxNGSetParserErrors, xmlRelaxNGSetValidErrors": &errors
    {ctxt: _, err: callback, warn: callback}
  "xmlSchemaSetParserErrors, xmlSchemaSetValidErrors": *errors
  "xmlRelaxNGGetParserErrors, xmlRelaxNGGetValidErrors": &get_errors
    {ctxt: _, err: out pointer, warn: out pointer, ctx: out pointer}
  "xmlSchemaGetParserErrors, xmlSchemaGetValidErrors": *get_errors
  "xmlRelaxNGSetParserStructuredErrors, xmlRelaxNGSetValidStructuredErrors": *second
  "xmlSchemaSetParserStructuredErrors, xmlSchemaSetValidStructuredErrors": *second
  "xmlSchematronSetValidStructuredErrors, xmlSchemaValidateSetLocator, xmlRegNewExecCtxt": *second
  xmlSchemaValidateStream: {ctxt: _, input: in xmlParserInputBuffer, enc: _, sax: in xmlSAXHandler}
  xmlSchemaSAXPlug:
    {ctxt: _, sax: pointer to in xmlSAXHandler, user_data: out pointer kept by result}
  xmlSchemaSAXUnplug: {plug: ends}
  "xmlSchemaValidatePredefinedType, xmlSchemaValPredefTypeNode, xmlSchemaValPredefTypeNodeNoNorm":
    {type: _, value: _, val: out pointer}
  "xmlSchemaGetCanonValue, xmlSchemaGetCanonValueWhtsp": {val: _, retValue: out pointer}

  # XPath
  "xmlXPathEval, xmlXPathEvalExpression, xmlXPathCompiledEval, xmlXPathCompiledEvalToBoolean": &eval
    {expression: _, ctxt: in xmlXPathContext}
  xmlXPtrEval: *eval
  xmlXPathNodeEval: {node: _, str: _, ctxt: in xmlXPathContext}
  xmlXPathCtxtCompile: {ctxt: in xmlXPathContext}
  xmlXPathRegisterFunc: {ctxt: _, name: _, f: callback}
  xmlXPathRegisterFuncNS: {ctxt: _, name: _, ns_uri: _, f: callback}
  xmlXPathRegisterFuncLookup: {ctxt: _, f: callback}
  xmlXPathRegisterVariableLookup: *second

  # Tables, lists and text
  "xmlHashFree, xmlHashCopy, xmlHashScan, xmlHashScanFull, xmlListWalk, xmlListReverseWalk": *second
  xmlHashRemoveEntry: {table: _, name: _, f: callback}
  "xmlHashRemoveEntry2, xmlHashUpdateEntry": {table: _, name: _, third: _, f: callback}
  "xmlHashRemoveEntry3, xmlHashUpdateEntry2, xmlHashScan3, xmlHashScanFull3":
    {table: _, name: _, name2: _, fourth: _, f: callback}
  xmlHashUpdateEntry3: {table: _, name: _, name2: _, name3: _, userdata: _, f: callback}
  xmlListCreate: {deallocator: callback, compare: callback}
  "xmlStrPrintf, xmlSnprintfElementContent": {buf: out len, len: i32}
  xmlStrVPrintf: {buf: out len, len: i32, msg: _, ap: out va_list}
  xmlBuildQName: {ncname: _, prefix: _, memory: out len, len: i32}
  "xmlGetUTF8Char, xmlSplitQName3, xmlCurrentChar": {source: _, len: out i32}
  xmlStringCurrentChar: {ctxt: _, cur: _, len: out i32}
  xmlSplitQName2: {name: _, prefix: out pointer}
  xmlSplitQName: {ctxt: _, name: _, prefix: out pointer}
  xmlCopyCharMultiByte: {output: out 4}
  xmlCopyChar: {len: _, output: out 4}
  xmlURIUnescapeString: {str: _, len: i32, target: "out (len > 0 ? len : xmlStrlen(str)) + 1"}
  xmlNormalizeURIPath: {path: out xmlStrlen(path) + 1}
  xmlStrlen: {returns: i32}
  "UTF8ToHtml, UTF8Toisolat1, isolat1ToUTF8, htmlEncodeEntities":
    {output: out *outlen, outlen: out i32, input: _, inlen: out i32}
  xmlNewCharEncodingHandler: {name: _, input: callback convert, output: callback convert}
  xmlDOMWrapCloneNode: {ctxt: _, sourceDoc: _, node: _, clonedNode: out pointer}

  # Writing
  "xmlSaveFile, xmlSaveFileEnc, xmlSaveFormatFile, xmlSaveFormatFileEnc, xmlSaveToFilename": &written
    {filename: written path}
  "htmlSaveFile, htmlSaveFileEnc, htmlSaveFileFormat, xmlNewTextWriterFilename": *written
  "xmlOutputBufferCreateFilename, __xmlOutputBufferCreateFilename": *written
  "xmlSaveToFd, xmlOutputBufferCreateFd": {fd: descriptor}
  "xmlSaveToIO, xmlOutputBufferCreateIO": {iowrite: callback, ioclose: callback}
  xmlRegisterOutputCallbacks:
    {matchFunc: callback, openFunc: callback, writeFunc: callback, closeFunc: callback}
  "xmlSaveSetEscape, xmlSaveSetAttrEscape": {ctxt: _, escape: callback convert}
  xmlOutputBufferWriteEscape: {buffer: _, str: _, escaping: callback convert}
  "xmlDocDumpMemory, xmlDocDumpMemoryEnc, xmlDocDumpFormatMemory, xmlDocDumpFormatMemoryEnc": &dump
    {doc: _, mem: out pointer, size: out i32}
  "htmlDocDumpMemory, htmlDocDumpMemoryFormat": *dump
  xmlNewTextWriterDoc: {doc: out pointer}
  xmlC14NDocDumpMemory:
    {doc: _, nodes: _, mode: _, prefixes: _, with_comments: _, doc_txt_ptr: out pointer}
  xmlC14NDocSave: {doc: _, nodes: _, mode: _, prefixes: _, with_comments: _, filename: written path}
  xmlC14NExecute: *second
  "xmlOutputBufferCreateFile, xmlDocDump, xmlDocFormatDump, xmlElemDump, xmlBufferDump": &stream
    {file: stream}
  "htmlDocDump, htmlNodeDumpFile, htmlNodeDumpFileFormat, xmlCatalogDump, xmlPrintURI": *stream
  "xmlDebugCheckDocument, xmlDebugDumpAttr, xmlDebugDumpAttrList, xmlDebugDumpDocument": *stream
  "xmlDebugDumpDocumentHead, xmlDebugDumpDTD, xmlDebugDumpEntities, xmlDebugDumpNode": *stream
  "xmlDebugDumpNodeList, xmlDebugDumpOneNode, xmlDebugDumpString, xmlLsOneNode": *stream
  "xmlRegexpPrint, xmlRelaxNGDump, xmlRelaxNGDumpTree, xmlSchemaDump": *stream
  "xmlXPathDebugDumpCompExpr, xmlXPathDebugDumpObject": *stream
  xmlACatalogDump: {catal: _, file: stream}
  xmlShell: {doc: _, filename: _, input: callback, output: stream}
