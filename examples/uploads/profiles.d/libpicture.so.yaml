version: 2
lent:
  functions:
    picture_open: {returns: handle}
    picture_decode:
      decoder: handle
      file: in size
      size: u64
      pixels: "out room upto result < 0 ? 0 : result"
      room: u64
      returns: i64 fails -1
    picture_close: {decoder: handle ends, returns: void fails 0}
