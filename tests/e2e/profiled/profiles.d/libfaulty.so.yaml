version: 1
entries: [faulty_act, faulty_clobber, faulty_result_at_start, faulty_spin]
structs:
  cursor: {size: 16, fields: {0: out size(8)}}
callbacks:
  fill: {1: out size(2)}
functions:
  faulty_advance: {1: out cursor}
  faulty_fill: {1: out size(2)}
  faulty_have_filled: {1: callback fill}
