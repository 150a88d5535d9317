version: 2
entries: ["hostile_*"]
lent:
  structs:
    padded: {size: 24, fields: {small: 0 u8, large: 8 i64, unused: 16 private 8}}
    stream:
      size: 32
      fields:
        next: 0 out room cursor
        room: 8 u64
        programs_own: 16 private 8
        state: 24 held
  callbacks:
    plain: {returns: i32}
    handler: {context: context, text: string, returns: void}
    lister: {texts: strings, returns: void}
  functions:
    hostile_act: {act: i32, a: u64, b: u64, returns: &result i64 fails -1}
    hostile_jump: {site: u64, rax: u64, flag: u64, returns: *result}
    hostile_look: {narrow: i32, callback: callback plain, returns: *result}
    hostile_look_in: {padded: out padded, output: out size upto 0, size: u64, returns: *result}
    hostile_over_read: {input: in size, size: u64, returns: i64 fails -1}
    hostile_text: {value: u64, returns: string}
    hostile_fill: {output: out size upto result, size: u64, value: i64, returns: *result}
    hostile_stream_open: {stream: out stream anew, returns: &status i32 fails -1}
    hostile_stream_move: {stream: out stream, value: i64, returns: *status}
    hostile_stream_close: {stream: out stream ends, returns: *status}
    hostile_keep_writing: {output: out size, size: u64, returns: *result}
    hostile_racing_text: {returns: string}
    hostile_new: {returns: handle}
    hostile_set: {parser: handle, handler: callback handler, context: context, returns: void fails 0}
    hostile_parse: {parser: handle, context: u64, text: u64, returns: *status}
    hostile_list: {parser: handle, lister: callback lister, returns: *status}
    hostile_listed: {parser: handle, returns: i32 expect result <= strings() fails -1}
    hostile_close_while_reading: {file: descriptor, returns: *result}
    hostile_free: {parser: handle ends, returns: void fails 0}
