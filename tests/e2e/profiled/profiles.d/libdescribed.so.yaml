version: 1
entries: [described_cleanups, described_private_text, described_secret, described_visit_kept]
allocators: [described_public]
structs:
  methods: {size: 16, fields: {8: callback}}
  stream: {size: 16, fields: {0: hook}}
callbacks:
  answer: {1: string, 2: out size(3)}
functions:
  described_ask: {1: callback answer}
  described_keep: {1: in methods}
  described_name: {returns: string}
  described_open: {1: out stream}
  described_visit: {1: callback}
  described_visit_late: {7: callback}
