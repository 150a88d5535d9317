# SPDX-License-Identifier: Apache-2.0
# libFuzzer needs clang, so this builds the loader again. That is slow, and so only on request:
# tests/e2e/policy/test_fuzzer.py builds policy_fuzzer and runs it.
find_program(CLANG_CXX clang++ REQUIRED)
set(flags -std=c++20 -O1 -g1 -D_GLIBCXX_ASSERTIONS -I${PROJECT_SOURCE_DIR}
          -fsanitize=address,undefined -fno-sanitize-recover=all)

# All of the loader, but for the parts that look at the host. The linker takes what it needs.
get_target_property(sources keywall_policy SOURCES)
get_target_property(base keywall_base SOURCES)
list(APPEND sources ${base})
set(unused disabled elf_file glob json libraries load policy_files profile_files program resolve
           unix_socket)
list(JOIN unused | unused)
list(FILTER sources EXCLUDE REGEX "/(${unused})\\.")
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/daemon/)

foreach(source IN LISTS sources ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/fuzz_policy.cpp)
  cmake_path(GET source STEM name)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CLANG_CXX} ${flags} -fsanitize=fuzzer-no-link
            -MD -MF ${name}.d -c ${source} -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.o
    DEPENDS ${source} DEPFILE ${name}.d VERBATIM)
  list(APPEND objects ${name}.o)
endforeach()

# With the widest address randomisation, a PIE can land on the heap of clang 14's ASan.
add_custom_command(OUTPUT ${KEYWALL_TEST_DIR}/fuzz-policy
  COMMAND ${CMAKE_COMMAND} -E make_directory ${KEYWALL_TEST_DIR}
  COMMAND ${CMAKE_COMMAND} -E rm -f loader.a
  COMMAND ${CMAKE_AR} rcs loader.a ${objects}
  COMMAND ${CLANG_CXX} ${flags} -fsanitize=fuzzer -no-pie loader.a -lelf -lfmt -lyaml-cpp -lyaml
          -o ${KEYWALL_TEST_DIR}/fuzz-policy
  DEPENDS ${objects} VERBATIM)
add_custom_target(policy_fuzzer DEPENDS ${KEYWALL_TEST_DIR}/fuzz-policy)

# The same file under the project's own warnings and linters.
add_library(policy_fuzzer_source OBJECT fuzz_policy.cpp)
