# SPDX-License-Identifier: Apache-2.0
# Building the loader again is slow, and so only on request: tests/e2e/policy/test_fuzzer.py builds
# policy_fuzzer and runs it.
include(../Sanitized.cmake)

# All of the loader, but for the parts that look at the host. The linker takes what it needs.
get_target_property(sources keywall_policy SOURCES)
get_target_property(base keywall_base SOURCES)
list(APPEND sources ${base})
set(unused disabled elf_file glob json libraries load policy_files profile_files program resolve
           unix_socket)
list(JOIN unused | unused)
list(FILTER sources EXCLUDE REGEX "/(${unused})\\.")
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/daemon/)

sanitized_objects(objects SOURCES ${sources} fuzz_policy.cpp)
set(monitor_check monitor_check.c ${PROJECT_SOURCE_DIR}/sdk/monitor/base/profile.c)
sanitized_objects(objects SOURCES ${monitor_check} FLAGS -D_GNU_SOURCE -fno-strict-aliasing)
add_custom_command(OUTPUT loader.a
  COMMAND ${CMAKE_COMMAND} -E rm -f loader.a
  COMMAND ${CMAKE_AR} rcs loader.a ${objects}
  DEPENDS ${objects} VERBATIM)
sanitized_program(fuzzer fuzz-policy INPUTS loader.a
                  FLAGS -fsanitize=fuzzer -lelf -lfmt -lyaml-cpp -lyaml)
add_custom_target(policy_fuzzer DEPENDS ${fuzzer})

# The same file under the project's own warnings and linters.
add_library(policy_fuzzer_source OBJECT fuzz_policy.cpp)

keywall_unit_test(profile_test SOURCES profile_test.cpp lent_test.cpp compiled_text.cpp
                  ${monitor_check} LIBRARIES keywall_policy)
target_compile_definitions(profile_test PRIVATE _GNU_SOURCE)
set_tests_properties(profile_test PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
