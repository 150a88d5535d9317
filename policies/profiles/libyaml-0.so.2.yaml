# SPDX-License-Identifier: Apache-2.0
version: 2
fits: [2.0]

entries: [yaml_document_get_node, yaml_document_get_root_node, yaml_get_version_string]

structs:
  yaml_parser_t:
    size: 480
    state: raw_buffer.start
    unchecked: true
    fields: {raw_buffer.start: 176 _}
  yaml_emitter_t:
    size: 432
    state: buffer.start
    unchecked: true
    fields: {buffer.start: 56 _}
  yaml_token_t: {size: 80, state: none, unchecked: true}
  yaml_event_t: {size: 104, state: none, unchecked: true}
  yaml_document_t: {size: 104, state: none, unchecked: true}

callbacks:
  yaml_read_handler_t: {data: _, buffer: out size, size: u64, size_read: out u64}

functions:
  yaml_get_version: {major: out i32, minor: out i32, patch: out i32}

  "yaml_parser_initialize, yaml_parser_delete, yaml_parser_set_encoding": {parser: out yaml_parser_t}
  yaml_parser_set_input_string: {parser: out yaml_parser_t}
  yaml_parser_set_input_file: {parser: out yaml_parser_t, file: stream}
  yaml_parser_set_input: {parser: out yaml_parser_t, handler: callback yaml_read_handler_t}
  yaml_parser_scan: {parser: out yaml_parser_t, token: out yaml_token_t}
  yaml_parser_parse: {parser: out yaml_parser_t, event: out yaml_event_t}
  yaml_parser_load: {parser: out yaml_parser_t, document: out yaml_document_t}

  yaml_token_delete: {token: out yaml_token_t}
  "yaml_event_delete, yaml_alias_event_initialize, yaml_scalar_event_initialize": &event
    {event: out yaml_event_t}
  "yaml_stream_start_event_initialize, yaml_stream_end_event_initialize": *event
  "yaml_document_start_event_initialize, yaml_document_end_event_initialize": *event
  "yaml_sequence_start_event_initialize, yaml_sequence_end_event_initialize": *event
  "yaml_mapping_start_event_initialize, yaml_mapping_end_event_initialize": *event
  "yaml_document_initialize, yaml_document_delete, yaml_document_add_scalar": &document
    {document: out yaml_document_t}
  "yaml_document_add_sequence, yaml_document_append_sequence_item": *document
  "yaml_document_add_mapping, yaml_document_append_mapping_pair": *document

  "yaml_emitter_initialize, yaml_emitter_open, yaml_emitter_close, yaml_emitter_flush": &emitter
    {emitter: out yaml_emitter_t}
  "yaml_emitter_set_break, yaml_emitter_set_canonical, yaml_emitter_set_encoding": *emitter
  "yaml_emitter_set_indent, yaml_emitter_set_unicode, yaml_emitter_set_width": *emitter
  yaml_emitter_delete: {emitter: [out yaml_emitter_t, ends]}
  yaml_emitter_set_output: {emitter: out yaml_emitter_t, handler: callback}
  yaml_emitter_set_output_file: {emitter: out yaml_emitter_t, file: stream}
  yaml_emitter_set_output_string:
    emitter: out yaml_emitter_t
    output: out size kept by emitter
    size: u64
    size_written: out u64 kept by emitter
  yaml_emitter_emit: {emitter: out yaml_emitter_t, event: out yaml_event_t}
  yaml_emitter_dump: {emitter: out yaml_emitter_t, document: out yaml_document_t}
