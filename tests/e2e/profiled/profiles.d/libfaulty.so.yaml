version: 1
entries: [faulty_act, faulty_clobber, faulty_result_at_start, faulty_spin]
structs:
  cursor: {size: 16, fields: {0: out size(8)}}
  idle_cursor: {size: 16, fields: {0: fixed}}
callbacks:
  fill: {1: out size(2)}
functions:
  faulty_advance: {1: out cursor}
  faulty_skip: {1: out cursor}
  faulty_advance_fixed: {1: out idle_cursor}
  faulty_echo: {returns: out 0}
  faulty_fill: {1: out size(2)}
  faulty_have_filled: {1: callback fill}
