# SPDX-License-Identifier: Apache-2.0
# libFuzzer needs clang, so these targets build sdk/inspect again, outside the project's toolchain.
find_program(CLANG clang REQUIRED)
set(flags -std=gnu11 -O1 -g1 -I${PROJECT_SOURCE_DIR} -fsanitize=address,undefined
          -fno-sanitize-recover=all)

function(fuzz_object source result)
  cmake_path(GET source STEM name)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${CLANG} ${flags} -fsanitize=fuzzer-no-link
            -MD -MF ${name}.d -c ${source} -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.o
    DEPENDS ${source} DEPFILE ${name}.d VERBATIM)
  set(${result} ${${result}} ${name}.o PARENT_SCOPE)
endfunction()

get_target_property(sources keywall_inspect SOURCES)
foreach(source IN LISTS sources ITEMS testing/sample.c)
  fuzz_object(${PROJECT_SOURCE_DIR}/sdk/inspect/${source} shared)
endforeach()
fuzz_object(${CMAKE_CURRENT_SOURCE_DIR}/exercise.c shared)

# With the widest address randomisation, a PIE can land on the heap of clang 14's ASan.
foreach(name elf rewrite)
  set(objects ${shared})
  fuzz_object(${CMAKE_CURRENT_SOURCE_DIR}/${name}_fuzzer.c objects)
  add_custom_command(OUTPUT ${KEYWALL_TEST_DIR}/fuzz-${name}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${KEYWALL_TEST_DIR}
    COMMAND ${CLANG} ${flags} -fsanitize=fuzzer -no-pie ${objects} -lZydis
            -o ${KEYWALL_TEST_DIR}/fuzz-${name}
    DEPENDS ${objects} VERBATIM)
  list(APPEND fuzzers ${KEYWALL_TEST_DIR}/fuzz-${name})
endforeach()
add_custom_target(inspect_fuzzers ALL DEPENDS ${fuzzers})

# The same files under the project's own warnings and linters.
add_library(inspect_fuzzer_sources OBJECT elf_fuzzer.c exercise.c rewrite_fuzzer.c)
