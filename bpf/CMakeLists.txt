# Each source is compiled for BPF, and all are linked into one object inside a libbpf skeleton.

pkg_check_modules(LIBBPF REQUIRED IMPORTED_TARGET GLOBAL libbpf>=1.1)
find_program(KEYWALL_CLANG clang REQUIRED)
find_program(KEYWALL_BPFTOOL bpftool PATHS /usr/sbin REQUIRED)

# A hook names all its arguments up to the last that it uses.
set(flags -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall -Wextra -Wshadow -Wno-unused-parameter
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -I${PROJECT_SOURCE_DIR}
  -idirafter ${CMAKE_SYSROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE} ${LIBBPF_CFLAGS})
if(KEYWALL_WERROR)
  list(APPEND flags -Werror)
endif()

function(compile_for_bpf name)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${KEYWALL_CLANG} ${flags} -MD -MF ${name}.d
      -c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.o
    DEPENDS ${name}.c
    DEPFILE ${name}.d
    VERBATIM)
endfunction()

function(link_skeleton name)
  add_custom_command(OUTPUT ${name}.skel.h
    BYPRODUCTS ${name}.o
    COMMAND ${KEYWALL_BPFTOOL} gen object ${name}.o ${ARGN}
    COMMAND ${KEYWALL_BPFTOOL} gen skeleton ${name}.o > ${name}.skel.tmp
    COMMAND ${CMAKE_COMMAND} -E rename ${name}.skel.tmp ${name}.skel.h
    DEPENDS ${ARGN}
    VERBATIM)
endfunction()

set(objects)
foreach(name calls code exec processes routes guards memory min_level probes)
  compile_for_bpf(${name})
  list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
endforeach()
link_skeleton(kw_hooks ${objects})

# These are attached apart, each only when it is needed.
foreach(name notice private_files syscall_classes)
  compile_for_bpf(${name})
  link_skeleton(kw_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
endforeach()

add_custom_target(keywall_skeleton
  DEPENDS kw_hooks.skel.h kw_notice.skel.h kw_private_files.skel.h kw_syscall_classes.skel.h)

add_library(keywall_bpf INTERFACE)
add_dependencies(keywall_bpf keywall_skeleton)
target_include_directories(keywall_bpf SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(keywall_bpf INTERFACE PkgConfig::LIBBPF)
