version: 2
entries: [h]
lends: exit
structs:
  s:
    size: 32
    state: p
    cleanup: h
    fields: {p: 0 cursor n, n: 8 u32, c: 16 callback c, d: 24 descriptor}
callbacks:
  c: {s: out s, b: out i16(s->n - 1)}
functions:
  "f*": {a: in s only c, b: rows a->n of h(a) kept by result, c: pointer to out *a}
  g: {a: [ends, path], n: i32, b: out n unchecked upto result, returns: scratch 8}
