# libclang is loaded at run time, by the soname that it has here.
file(GLOB llvm_roots /usr/lib/llvm-*)
list(SORT llvm_roots COMPARE NATURAL ORDER DESCENDING)
find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h HINTS ${llvm_roots} PATH_SUFFIXES include REQUIRED)
find_library(LIBCLANG clang HINTS ${LIBCLANG_INCLUDE_DIR}/../lib REQUIRED)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${LIBCLANG} OUTPUT_VARIABLE dynamic_section
                COMMAND_ERROR_IS_FATAL ANY)
if(NOT dynamic_section MATCHES "SONAME +([^\n]+)")
  message(FATAL_ERROR "${LIBCLANG} has no soname")
endif()
set_property(SOURCE clang.cpp PROPERTY COMPILE_DEFINITIONS KEYWALL_LIBCLANG="${CMAKE_MATCH_1}")

add_library(keywall_headers STATIC
  channels.cpp
  clang.cpp
  draft.cpp
  find.cpp
  infer.cpp
  lengths.cpp
  names.cpp
  read.cpp
  slots.cpp
  translate.cpp
)
target_include_directories(keywall_headers SYSTEM PRIVATE ${LIBCLANG_INCLUDE_DIR})
target_link_libraries(keywall_headers PUBLIC keywall_policy PRIVATE ${CMAKE_DL_LIBS})
