add_library(stop-at-exit MODULE stop_at_exit.c)
set_target_properties(stop-at-exit PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})
keywall_test_program(deny-write-execute SOURCES deny_write_execute.c)
target_compile_definitions(deny-write-execute PRIVATE _GNU_SOURCE)
