# SPDX-License-Identifier: Apache-2.0
# The parts of the monitor that read what others wrote, and its allocator. Each has a model that
# checks what it promises, which a fuzzer and the unit tests both drive.
include(../Sanitized.cmake)

set(monitor ${PROJECT_SOURCE_DIR}/sdk/monitor)
set(flags -D_GNU_SOURCE -fno-strict-aliasing)
set(parts filter grant heap image)
list(TRANSFORM parts APPEND _model.c OUTPUT_VARIABLE models)
list(TRANSFORM parts APPEND _test.c OUTPUT_VARIABLE tests)
list(TRANSFORM parts APPEND _fuzzer.c OUTPUT_VARIABLE fuzzers)

set(readers base/grant.c base/image.c base/profile.c core/filter.c)
set(allocator base/lock.c memory/depot.c memory/heap.c memory/runs.c memory/spans.c)
list(TRANSFORM readers PREPEND ${monitor}/)
list(TRANSFORM allocator PREPEND ${monitor}/)
sanitized_objects(shared SOURCES ${readers} FLAGS ${flags})
# No comparison there is with a byte of the input, and tracing them would take most of the time.
sanitized_objects(shared SOURCES ${allocator} FLAGS ${flags} -fno-sanitize-coverage=trace-cmp)
sanitized_objects(shared UNGUIDED FLAGS ${flags}
                  SOURCES ${models} stand_ins.c ${PROJECT_SOURCE_DIR}/sdk/inspect/elf.c)
# Everything else gets ASan's own versions of these, which check their arguments.
foreach(name memcmp memcpy memmove memset strlen)
  list(APPEND renamed -D${name}=unused_${name})
endforeach()
sanitized_objects(shared UNGUIDED SOURCES ${monitor}/base/string.c FLAGS ${flags} ${renamed})

foreach(part IN LISTS parts)
  set(objects ${shared})
  sanitized_objects(objects UNGUIDED SOURCES ${part}_fuzzer.c FLAGS ${flags})
  sanitized_program(programs fuzz-${part} INPUTS ${objects} FLAGS -fsanitize=fuzzer)
endforeach()

sanitized_objects(shared UNGUIDED SOURCES ${tests} detail_test.c unit.c FLAGS ${flags})
sanitized_program(programs monitor_test INPUTS ${shared})
add_custom_target(monitor_fuzzers ALL DEPENDS ${programs})
add_test(NAME monitor_test COMMAND ${KEYWALL_TEST_DIR}/monitor_test)

# The same files under the project's own warnings and linters.
add_library(monitor_fuzzer_sources OBJECT ${models} ${tests} ${fuzzers} detail_test.c stand_ins.c
            unit.c)
target_compile_definitions(monitor_fuzzer_sources PRIVATE _GNU_SOURCE)
