version: 1
entries: [e]
allocators: a
structs:
  s: {size: 48, fields: {0: in size(8), 16: out int(24) * 2 + 1, 32: hook, 40: callback c}}
  t: {size: 16, state: 8, fields: {0: fixed, 8: string 4}}
callbacks:
  c: {1: in s, 2: strings int(3), 4: out 8}
functions:
  f: {1: out s, 2: callback c, returns: in g()}
  g: {1: in t, 2: out size-at(3), returns: string}
  h: {1: out s from 2, 3: own g(), returns: scratch 8, callable: false}
  i: {returns: strings prefix(1)}
