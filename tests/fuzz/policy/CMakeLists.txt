# SPDX-License-Identifier: Apache-2.0
# libFuzzer needs clang, so this builds the loader again, and only on request:
#   ./dev build policy_fuzzer && build/testbin/fuzz-policy NEW_DIRECTORY tests/fuzz/policy/corpus
find_program(CLANG_CXX clang++ REQUIRED)
set(sources base/files base/text policy/diagnostics policy/encoding policy/field policy/grant
            policy/outline policy/parse policy/suggest policy/tree systemd/unit)
list(TRANSFORM sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/daemon/\\0.cpp")

# With the widest address randomisation, a PIE can land on the heap of clang 14's ASan.
add_custom_target(policy_fuzzer
  COMMAND ${CMAKE_COMMAND} -E make_directory ${KEYWALL_TEST_DIR}
  COMMAND ${CLANG_CXX} -std=c++20 -O1 -g1 -no-pie -D_GLIBCXX_ASSERTIONS -I${PROJECT_SOURCE_DIR}
          -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
          ${CMAKE_CURRENT_SOURCE_DIR}/fuzz_policy.cpp ${sources} -lfmt -lyaml-cpp -lyaml
          -o ${KEYWALL_TEST_DIR}/fuzz-policy
  VERBATIM)

# The same file under the project's own warnings and linters.
add_library(policy_fuzzer_source OBJECT fuzz_policy.cpp)
