# Every rule and word of the lent section. Only the rules for compress() are meant to be right.
version: 2
lent:
  structs:
    stream:
      size: 112
      cleanup: inflateEnd
      fields:
        next_in: 0 in avail_in cursor
        avail_in: 8 u32 expect avail_in <= before(avail_in)
        next_out: [16 out 8 when avail_in, own 8 blank when !avail_in]
        numbers: 24 bytes 24 fixed
        msg: 48 string nullable
        state: 56 held
        zalloc: 64 hook
        zfree: 72 callback reader
        opaque: 80 zero
        block: 88 frees
        rest: 96 private 16
    item: {size: 16, last: count == 0, fields: {count: 0 i64, items: 8 in item times count}}
  callbacks:
    reader: {data: context 2, file: handle, stream: same, names: strings 2, buffer: out length,
             length: u16, factor: f64, returns: i8}
  functions:
    compress: {dest: out *size upto *size, size: out u64, source: in length, length: u64,
               returns: i32 fails -2}
    uncompress: {dest: _, size: out u64, source: in length, length: u64, returns: i32 fails -2}
    inflate: {stream: out stream without msg, next: pointer to out 8 cursor, returns: void fails 0}
    inflateCopy: {dest: out stream anew from source, source: out stream only state, returns: same}
    inflateEnd: {stream: out stream ends, other: clears 8, factor: f32, returns: new 8}
    gzopen: {path: path written, data: context, returns: handle}
    gzdopen: {file: descriptor, other: stream, text: in 8 from 1, returns: in item list}
    gzread: {file: handle fills size, size: i16, returns: room size}
    gzclose: {file: handle ends, returns: u8 expect result < strings() fails 1}
