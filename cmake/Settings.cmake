# Language levels, warnings, output directories and the helpers that every component uses.

option(KEYWALL_TESTS "Build the tests, their programs and the benchmarks" OFF)
option(KEYWALL_WERROR "Treat compiler warnings as errors" OFF)
set(KEYWALL_KERNEL_DIRS "" CACHE STRING
    "Kernels to build modules for: folders like /lib/modules/RELEASE, with the headers in build/")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(PkgConfig REQUIRED)

# Includes are spelled from the top of the tree: "sdk/abi/grant.h".
include_directories(${PROJECT_SOURCE_DIR})
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wformat=2>")
if(KEYWALL_WERROR)
  add_compile_options(-Werror)
endif()
add_link_options(LINKER:-z,relro LINKER:-z,noexecstack LINKER:--as-needed)

# The build tree mirrors an installed prefix, so the commands find the monitor the same way in both.
set(KEYWALL_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(KEYWALL_RUNTIME_SUBDIR lib/keywall)
set(KEYWALL_RUNTIME_DIR ${PROJECT_BINARY_DIR}/${KEYWALL_RUNTIME_SUBDIR})
set(KEYWALL_TEST_DIR ${PROJECT_BINARY_DIR}/testbin)

# For the commands. The monitor has no libc and sets its own flags.
add_library(keywall_hardening INTERFACE)
target_compile_options(keywall_hardening INTERFACE -fstack-protector-strong -fstack-clash-protection)
target_compile_definitions(keywall_hardening INTERFACE _FORTIFY_SOURCE=2 _GLIBCXX_ASSERTIONS)
target_link_options(keywall_hardening INTERFACE LINKER:-z,now)

if(KEYWALL_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
endif()

# keywall_unit_test(NAME SOURCES a_test.cpp ... LIBRARIES target ...)
function(keywall_unit_test name)
  if(NOT KEYWALL_TESTS)
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gtest_main)
  # Test bodies are most of the compile time, and none is timed.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
endfunction()

# keywall_test_program(NAME SOURCES a.c ... LIBRARIES target ...): a program that a test runs.
function(keywall_test_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})
endfunction()
