version: 2
lends: [stdout]
entries: [resident_at_exit, resident_count, resident_describe, resident_exit, resident_fail]
functions:
  resident_spread: {threads: _, work: callback}
  resident_from_stream: {stream: stream}
  resident_from_descriptor: {descriptor: descriptor}
  resident_from_path: {path: path}
  resident_call: {function: callback}
  resident_keep: {place: _, buffer: out size kept by place, size: u64}
  resident_drop: {place: ends}
  resident_mix: {seed: _, buffer: out size, size: u64}
