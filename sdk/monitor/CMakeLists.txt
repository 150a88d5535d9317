# The monitor runs before libc is there, and with rights that libc must never have: it links nothing.
find_library(KEYWALL_ZYDIS_LIBRARY Zydis REQUIRED)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${KEYWALL_ZYDIS_LIBRARY} OUTPUT_VARIABLE headers)
string(REGEX MATCH "SONAME +([^\n]+)" headers "${headers}")
cmake_path(REPLACE_FILENAME KEYWALL_ZYDIS_LIBRARY ${CMAKE_MATCH_1} OUTPUT_VARIABLE zydis_path)
set(KEYWALL_ZYDIS_PATH ${zydis_path} CACHE INTERNAL "For keywall-runc, which mounts it")

# monitor_layer(NAME SOURCE...): a folder whose code may use only the layers declared before it.
macro(monitor_layer name)
  set(sources ${ARGN})
  list(TRANSFORM sources PREPEND ${name}/)
  add_library(monitor_${name} OBJECT ${sources})
  set_target_properties(monitor_${name} PROPERTIES C_VISIBILITY_PRESET hidden)
  target_compile_definitions(monitor_${name} PRIVATE _GNU_SOURCE KW_ZYDIS_PATH="${zydis_path}")
  # Vector registers carry a caller's arguments across the C parts of a gate. The stack protector's
  # canary would come from TLS, which outside code controls.
  target_compile_options(monitor_${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:C>:-g;-ffreestanding;-mgeneral-regs-only;-fno-stack-protector>"
    "$<$<COMPILE_LANGUAGE:C>:-fno-strict-aliasing;-fcf-protection=none;-fstack-clash-protection>"
    "$<$<COMPILE_LANGUAGE:C>:-falign-functions=16;-U_FORTIFY_SOURCE>")
  list(APPEND layers ${name})
  list(APPEND objects $<TARGET_OBJECTS:monitor_${name}>)
endmacro()

# docs/development.md says whose rights each layer runs with.
monitor_layer(base
  cpu.c environment.c format.c frame.c grant.c image.c lock.c messages.c pattern.c profile.c state.c
  string.c)
monitor_layer(lookup
  declared.c detours.c entries.c key_files.c lent.c libc.c libraries.c mirror.c objects.c
  protected.c runtimes.c shadow.c stacks.c strict.c threads.c)
monitor_layer(report
  findings.c report.c sites.c tally.c)
monitor_layer(memory
  arena.c code.c depot.c heap.c pages.c pku.c privileges.c runs.c spans.c view.c workspace.c zone.c)
monitor_layer(gates
  absent.S back_ends.c bytes.S callers.S exit.S gate.c hold.S operations.c pku_callout.S
  pku_confine.S pku_grow.S pku_guards.S pku_protect.S pku_shadow.S pku_strict.S pku_visit.S scrub.S
  signals.S spawn.S stubs.c syscalls.S view.S)
monitor_layer(inside
  callbacks.c chores.c described.c imports.c lifetime.c loans.c mirror.c notes.c pools.c
  shared_structs.c unwind.c watch.c strict/api.c strict/handles.c strict/holding.c
  strict/libc_memory.c strict/libc_strings.c strict/libc_system.c strict/libc_threads.c
  strict/shared.c strict/absent.c strict/libc_conversions.c strict/libc_mappings.c)
monitor_layer(outside
  actions.c chores.c clone.c closed_buffers.c crossings.c detoured.c exec.c jumps.c lifetime.c
  link.c loader.c opens.c range_set.c sniff.c spawn.c spellings.c syscalls.c tls.c tls_calls.c
  tls_stand_ins.c writable_code.c
  blind/callbacks.c blind/calls.c blind/faults.c blind/inward.c blind/outward.c
  blind/passage.c blind/results.c blind/things.c blind/trays.c confined/boot.c confined/calls.c
  confined/copies.c confined/descriptors.c confined/drops.c confined/entering.c confined/fence.c
  confined/in_place.c confined/instance.c confined/lending.c confined/methods.c confined/pages.c
  confined/paths.c confined/piles.c confined/recovery.c confined/runtime.c confined/sizes.c
  confined/strand_table.c confined/strands.c confined/strays.c
  confined/streams.c confined/system.c confined/twins.c
  confined/walk.c)
monitor_layer(core
  dispatch.c enrol.c filter.c fork.c learn.c levels.c rebind.c seccomp.c stand_ins.c start.c
  threads.c visits.c code/decoder.c code/first_objects.c code/install.c code/loader.c
  code/mapping.c code/objects.c code/source.c domains/arenas.c domains/detours.c domains/entries.c
  domains/exports.c domains/gating.c domains/mirrors.c domains/pointers.c domains/protect.c
  domains/strict.c returns/faults.c returns/files.c returns/pages.c runtime/libraries.c
  runtime/mappings.c runtime/snapshot.c runtime/space.c signals/blind.c signals/confined.c
  signals/deliver.c signals/fault.c signals/parking.c signals/step.c signals/stores.c
  signals/strands.c signals/strayed.c)
monitor_layer(entry
  grant.c helpers.c keys.c loader_events.c monitor_arena.c restart.c signal_stacks.c start.c
  static_tls.c)

add_library(keywall-monitor MODULE ${objects})
set_target_properties(keywall-monitor PROPERTIES
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_RUNTIME_DIR}
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/sections.ld;${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake")
target_link_options(keywall-monitor PRIVATE
  -nostdlib LINKER:-z,now LINKER:-z,defs LINKER:-z,separate-code LINKER:-Bsymbolic
  LINKER:-z,start-stop-visibility=hidden LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/sections.ld)
target_link_libraries(keywall-monitor PRIVATE keywall_inspect)
add_custom_command(TARGET keywall-monitor PRE_LINK
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR} "-DLAYERS=${layers}"
          "-DOBJECTS=${objects}" -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake
  VERBATIM)

install(TARGETS keywall-monitor LIBRARY DESTINATION ${KEYWALL_RUNTIME_SUBDIR})
