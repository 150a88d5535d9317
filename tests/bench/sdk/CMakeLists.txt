add_compile_definitions(_GNU_SOURCE)
keywall_test_program(sdk-bench SOURCES sdk_bench.c ${PROJECT_SOURCE_DIR}/tests/e2e/subject/main.c
                     LIBRARIES Keywall::keywall keywall_grpc_client)
