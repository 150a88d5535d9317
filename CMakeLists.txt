cmake_minimum_required(VERSION 3.25)
project(keywall VERSION 0.1.0 LANGUAGES C CXX ASM)

include(GNUInstallDirs)
include(cmake/Settings.cmake)

add_subdirectory(sdk)
# COMPONENTS
foreach(part bpf kmod daemon policies examples tests)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
