# Each source is compiled for BPF, and all are linked into one object inside a libbpf skeleton.

pkg_check_modules(LIBBPF REQUIRED IMPORTED_TARGET GLOBAL libbpf>=1.1)
find_program(KEYWALL_CLANG clang REQUIRED)
find_program(KEYWALL_BPFTOOL bpftool PATHS /usr/sbin REQUIRED)

# A hook names all its arguments up to the last that it uses.
set(flags -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall -Wextra -Wshadow -Wno-unused-parameter
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -I${PROJECT_SOURCE_DIR}
  -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE} ${LIBBPF_CFLAGS})
if(KEYWALL_WERROR)
  list(APPEND flags -Werror)
endif()

set(objects)
foreach(name calls code exec processes routes guards memory)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${KEYWALL_CLANG} ${flags} -MD -MF ${name}.d
      -c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.o
    DEPENDS ${name}.c
    DEPFILE ${name}.d
    VERBATIM)
  list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
endforeach()

add_custom_command(OUTPUT kw_hooks.skel.h
  BYPRODUCTS kw_hooks.o
  COMMAND ${KEYWALL_BPFTOOL} gen object kw_hooks.o ${objects}
  COMMAND ${KEYWALL_BPFTOOL} gen skeleton kw_hooks.o > kw_hooks.skel.tmp
  COMMAND ${CMAKE_COMMAND} -E rename kw_hooks.skel.tmp kw_hooks.skel.h
  DEPENDS ${objects}
  VERBATIM)
add_custom_target(keywall_skeleton DEPENDS kw_hooks.skel.h)

add_library(keywall_bpf INTERFACE)
add_dependencies(keywall_bpf keywall_skeleton)
target_include_directories(keywall_bpf SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(keywall_bpf INTERFACE PkgConfig::LIBBPF)
