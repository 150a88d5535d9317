keywall_test_program(crossing-cost SOURCES crossing.c LIBRARIES subject)
target_compile_definitions(crossing-cost PRIVATE _GNU_SOURCE)
