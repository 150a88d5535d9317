cmake_minimum_required(VERSION 3.25)
project(keywall VERSION 0.1.0 LANGUAGES C CXX ASM)

include(GNUInstallDirs)
include(cmake/Settings.cmake)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  include(cmake/Arm64.cmake)
  return()
endif()

add_subdirectory(sdk)
add_subdirectory(bpf)
add_subdirectory(kmod)
add_subdirectory(daemon)
add_subdirectory(policies)
add_subdirectory(packaging)
add_subdirectory(examples)
add_subdirectory(tests)
