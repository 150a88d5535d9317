version: 2
lent:
  structs:
    stream:
      size: 112
      cleanup: h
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
    f: {a: out *n upto *n, n: out u64, s: out stream anew from t, t: out stream only state,
        p: pointer to out 8 cursor, returns: i32 expect result < 2 fails -2}
    g: {a: handle fills n, n: i16, b: context, c: path written, d: f32, e: _, returns: room n}
    h: {s: out stream ends, a: clears 8, b: descriptor, c: in 8 from 1, returns: in item list}
