# A plugin loads only into the GCC release whose headers it was built with.
function(keywall_gcc_plugin name compiler)
  execute_process(COMMAND ${compiler} -print-file-name=plugin
                  OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT EXISTS ${folder}/include/gcc-plugin.h)
    message(WARNING "${name} is left out: it needs ${compiler} and its plugin headers")
    return()
  endif()
  add_library(${name} MODULE options.cpp scope.cpp ${ARGN})
  set_target_properties(${name} PROPERTIES
    PREFIX "" CXX_STANDARD 17 LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_RUNTIME_DIR})
  target_include_directories(${name} SYSTEM PRIVATE ${folder}/include)
  # GCC itself is built without RTTI.
  target_compile_options(${name} PRIVATE -std=gnu++17 -fno-rtti -O1)
  install(TARGETS ${name} LIBRARY DESTINATION ${KEYWALL_RUNTIME_SUBDIR})
endfunction()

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
keywall_gcc_plugin(keywall_shadow ${gcc} frame_pointer.cpp instrument.cpp plugin.cpp sequences.cpp
                   survey.cpp)
if(NOT TARGET keywall_shadow)
  return()
endif()
keywall_gcc_plugin(keywall_sign aarch64-linux-gnu-gcc-${major} arm64_plugin.cpp)

configure_file(keywall-gcc.in ${KEYWALL_BIN_DIR}/keywall-gcc @ONLY)
file(CREATE_LINK keywall-gcc ${KEYWALL_BIN_DIR}/keywall-g++ SYMBOLIC)
install(PROGRAMS ${KEYWALL_BIN_DIR}/keywall-gcc ${KEYWALL_BIN_DIR}/keywall-g++ DESTINATION bin)
