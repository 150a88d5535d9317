# The monitor runs before libc is there, and with rights that libc must never have: it links nothing.
find_library(KEYWALL_ZYDIS_LIBRARY Zydis REQUIRED)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${KEYWALL_ZYDIS_LIBRARY} OUTPUT_VARIABLE headers)
string(REGEX MATCH "SONAME +([^\n]+)" headers "${headers}")
cmake_path(REPLACE_FILENAME KEYWALL_ZYDIS_LIBRARY ${CMAKE_MATCH_1} OUTPUT_VARIABLE zydis_path)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
add_library(keywall-monitor MODULE ${sources})
set_target_properties(keywall-monitor PROPERTIES
  PREFIX ""
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_RUNTIME_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/sections.ld)
target_compile_definitions(keywall-monitor PRIVATE _GNU_SOURCE KW_ZYDIS_PATH="${zydis_path}")
# Vector registers carry a caller's arguments across the C parts of a gate. The stack protector's
# canary would come from TLS, which outside code controls.
target_compile_options(keywall-monitor PRIVATE
  "$<$<COMPILE_LANGUAGE:C>:-g;-ffreestanding;-mgeneral-regs-only;-fno-stack-protector>"
  "$<$<COMPILE_LANGUAGE:C>:-fno-strict-aliasing;-fcf-protection=none;-fstack-clash-protection>"
  "$<$<COMPILE_LANGUAGE:C>:-falign-functions=16;-U_FORTIFY_SOURCE>")
target_link_options(keywall-monitor PRIVATE
  -nostdlib LINKER:-z,now LINKER:-z,defs LINKER:-z,separate-code LINKER:-Bsymbolic
  LINKER:-z,start-stop-visibility=hidden LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/sections.ld)
target_link_libraries(keywall-monitor PRIVATE keywall_inspect)

install(TARGETS keywall-monitor LIBRARY DESTINATION ${KEYWALL_RUNTIME_SUBDIR})
