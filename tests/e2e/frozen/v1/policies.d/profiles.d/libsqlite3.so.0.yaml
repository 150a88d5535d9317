version: 1
allocators: [sqlite3_malloc]
callbacks:
  row: {3: strings int(2)}
functions:
  sqlite3_errmsg: {returns: string}
  sqlite3_exec: {3: callback row}
