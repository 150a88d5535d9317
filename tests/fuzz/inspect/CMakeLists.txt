# SPDX-License-Identifier: Apache-2.0
include(../Sanitized.cmake)

get_target_property(sources keywall_inspect SOURCES)
list(APPEND sources testing/sample.c)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/sdk/inspect/)
sanitized_objects(shared SOURCES ${sources} exercise.c)

foreach(name elf rewrite)
  set(objects ${shared})
  sanitized_objects(objects SOURCES ${name}_fuzzer.c)
  sanitized_program(fuzzers fuzz-${name} INPUTS ${objects} FLAGS -fsanitize=fuzzer -lZydis)
endforeach()
add_custom_target(inspect_fuzzers ALL DEPENDS ${fuzzers})

# The same files under the project's own warnings and linters.
add_library(inspect_fuzzer_sources OBJECT elf_fuzzer.c exercise.c rewrite_fuzzer.c)
