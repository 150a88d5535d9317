keywall_test_program(edge-cases
  SOURCES ../subject/main.c bad_arguments.c processes.c signal_returns.c signal_stacks.c
    spawning.c
  LIBRARIES -Wl,--no-as-needed m z)
target_compile_definitions(edge-cases PRIVATE _GNU_SOURCE)
