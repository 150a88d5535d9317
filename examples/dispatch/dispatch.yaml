version: 1
domains:
  dispatch:
    sdk: program
    outside: read-only
