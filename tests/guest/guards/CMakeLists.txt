add_compile_definitions(_GNU_SOURCE)

add_library(guarded-vault MODULE vault.c)
target_link_libraries(guarded-vault PRIVATE libkeywall)
set_target_properties(guarded-vault PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})

keywall_test_program(guard-probe
  SOURCES main.c code.c gates.c memory.c tasks.c vault.c LIBRARIES libkeywall)
target_compile_definitions(guard-probe PRIVATE BARE)
target_compile_options(guard-probe PRIVATE -mpku)
