keywall_test_program(bad-requests SOURCES bad_requests.c LIBRARIES subject)
keywall_test_program(trace-rights SOURCES trace_rights.c)
target_compile_definitions(bad-requests PRIVATE _GNU_SOURCE)
target_compile_definitions(trace-rights PRIVATE _GNU_SOURCE)
