version: 1
domains:
  vault:
    sdk: program
