# SPDX-License-Identifier: Apache-2.0
# The monitor for arm64. It links nothing, and shares the portable parts of the x86-64 monitor.
set(shared base/format.c base/string.c base/environment.c base/grant.c base/messages.c
           base/pattern.c lookup/key_files.c outside/exec.c entry/grant.c entry/helpers.c
           entry/restart.c)
list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/sdk/monitor/)
add_library(keywall-monitor MODULE entry.S loader_events.c objects.c report.c signer.c ${shared})
set_target_properties(keywall-monitor PROPERTIES
  PREFIX ""
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_RUNTIME_DIR})
target_compile_definitions(keywall-monitor PRIVATE _GNU_SOURCE)
# Its C runs between any two of the program's instructions, and entry.S saves no vector register.
target_compile_options(keywall-monitor PRIVATE
  "$<$<COMPILE_LANGUAGE:C>:-g;-ffreestanding;-mgeneral-regs-only;-fno-stack-protector>"
  "$<$<COMPILE_LANGUAGE:C>:-fno-strict-aliasing;-mbranch-protection=none;-U_FORTIFY_SOURCE>"
  "$<$<COMPILE_LANGUAGE:C>:-fstack-clash-protection>")
target_link_options(keywall-monitor PRIVATE -nostdlib LINKER:-z,now LINKER:-z,defs LINKER:-Bsymbolic)
# libgcc cleans the caches after a patch.
target_link_libraries(keywall-monitor PRIVATE keywall_patcher gcc)

install(TARGETS keywall-monitor LIBRARY DESTINATION ${KEYWALL_RUNTIME_SUBDIR})
