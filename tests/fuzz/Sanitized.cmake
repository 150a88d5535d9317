# SPDX-License-Identifier: Apache-2.0
# libFuzzer needs clang, so a fuzzer's sources are built again, outside the project's toolchain,
# with ASan and UBSan.
find_program(CLANG clang REQUIRED)
find_program(CLANG_CXX clang++ REQUIRED)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)

# sanitized_objects(LIST [UNGUIDED] SOURCES a.c b.cpp ... FLAGS ...) appends the objects to LIST.
# The fuzzer neither counts nor seeks the coverage of UNGUIDED ones.
function(sanitized_objects result)
  cmake_parse_arguments(ARG UNGUIDED "" "SOURCES;FLAGS" ${ARGN})
  if(NOT ARG_UNGUIDED)
    list(PREPEND ARG_FLAGS -fsanitize=fuzzer-no-link)
  endif()
  foreach(source IN LISTS ARG_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM name)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    string(PREPEND name ${folder}-)
    set(compiler ${CMAKE_C_COMPILER_LAUNCHER} ${CLANG} -std=gnu11)
    if(source MATCHES "\\.cpp$")
      set(compiler ${CMAKE_CXX_COMPILER_LAUNCHER} ${CLANG_CXX} -std=c++20 -D_GLIBCXX_ASSERTIONS)
    endif()
    add_custom_command(OUTPUT ${name}.o
      COMMAND ${compiler} -O1 -g1 -I${PROJECT_SOURCE_DIR} ${sanitizers} ${ARG_FLAGS}
              -MD -MF ${name}.d -c ${source} -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.o
      DEPENDS ${source} DEPFILE ${name}.d VERBATIM)
    list(APPEND ${result} ${name}.o)
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

# sanitized_program(LIST NAME INPUTS a.o b.a ... FLAGS ...) links into the folder of test programs,
# and appends the path to LIST.
function(sanitized_program result name)
  cmake_parse_arguments(ARG "" "" "INPUTS;FLAGS" ${ARGN})
  # With the widest address randomisation, a PIE can land on the heap of clang 14's ASan.
  add_custom_command(OUTPUT ${KEYWALL_TEST_DIR}/${name}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${KEYWALL_TEST_DIR}
    COMMAND ${CLANG_CXX} ${sanitizers} -no-pie ${ARG_INPUTS} ${ARG_FLAGS}
            -o ${KEYWALL_TEST_DIR}/${name}
    DEPENDS ${ARG_INPUTS} VERBATIM)
  set(${result} ${${result}} ${KEYWALL_TEST_DIR}/${name} PARENT_SCOPE)
endfunction()
