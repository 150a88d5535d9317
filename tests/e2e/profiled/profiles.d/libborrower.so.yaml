version: 1
entries: [borrower_constant_methods, borrower_count, borrower_last, borrower_method_in_code,
          borrower_variable_methods]
structs:
  span: {size: 32, state: none, fields: {0: out size(8)}}
  self: {size: 32, state: 0, fields: {24: fixed}}
functions:
  borrower_advance: &produce {1: out span, 2: in size(3)}
  borrower_append: *produce
  borrower_clear_both: {1: out size(3), 2: in size(3)}
  borrower_is_zero: {1: out 1}
  borrower_peek: *produce
  borrower_put: {1: out self}
  borrower_recognises: {1: callback}
  borrower_set: {1: out self, 3: callback}
  borrower_stir: {2: out size(3), 4: out size(5), 6: in size(7), 8: out 8, 9: callback}
