# Its definitions of libc's functions stand in for libc's, in the libraries that it loads.
add_executable(keywall-runtime heap.c main.c streams.c)
set_target_properties(keywall-runtime PROPERTIES
  ENABLE_EXPORTS ON
  RUNTIME_OUTPUT_DIRECTORY ${KEYWALL_RUNTIME_DIR})
target_compile_definitions(keywall-runtime PRIVATE _GNU_SOURCE)
target_compile_options(keywall-runtime PRIVATE -fno-builtin -U_FORTIFY_SOURCE -fstack-protector-strong)
target_link_options(keywall-runtime PRIVATE -pie LINKER:-z,now LINKER:-z,separate-code)
install(TARGETS keywall-runtime RUNTIME DESTINATION ${KEYWALL_RUNTIME_SUBDIR})
add_dependencies(keywall-monitor keywall-runtime)
