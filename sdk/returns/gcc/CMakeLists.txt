# The plugin loads only into the GCC release whose headers it was built with.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
endif()
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=plugin
                OUTPUT_VARIABLE gcc_plugin_dir OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS ${gcc_plugin_dir}/include/gcc-plugin.h)
  message(WARNING "keywall-gcc is left out: it needs GCC and its plugin headers (gcc-N-plugin-dev)")
  return()
endif()

add_library(keywall_shadow MODULE frame_pointer.cpp instrument.cpp plugin.cpp sequences.cpp
                                  survey.cpp)
set_target_properties(keywall_shadow PROPERTIES
  PREFIX "" CXX_STANDARD 17 LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_RUNTIME_DIR})
target_include_directories(keywall_shadow SYSTEM PRIVATE ${gcc_plugin_dir}/include)
# GCC itself is built without RTTI.
target_compile_options(keywall_shadow PRIVATE -std=gnu++17 -fno-rtti -O1)

# By their versioned names where those exist, since "cc" can become another compiler.
string(REGEX MATCH "^[0-9]+" major ${CMAKE_C_COMPILER_VERSION})
find_program(KEYWALL_VERSIONED_GCC gcc-${major})
if(KEYWALL_VERSIONED_GCC)
  set(gcc gcc-${major})
  set(gxx g++-${major})
else()
  set(gcc ${CMAKE_C_COMPILER})
  set(gxx ${CMAKE_CXX_COMPILER})
endif()
configure_file(keywall-gcc.in ${KEYWALL_BIN_DIR}/keywall-gcc @ONLY)
file(CREATE_LINK keywall-gcc ${KEYWALL_BIN_DIR}/keywall-g++ SYMBOLIC)

install(TARGETS keywall_shadow LIBRARY DESTINATION ${KEYWALL_RUNTIME_SUBDIR})
install(PROGRAMS ${KEYWALL_BIN_DIR}/keywall-gcc ${KEYWALL_BIN_DIR}/keywall-g++ DESTINATION bin)
