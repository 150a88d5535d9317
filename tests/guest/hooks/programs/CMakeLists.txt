add_executable(hook_driver driver.cpp)
target_link_libraries(hook_driver PRIVATE keywall_hooks)

add_library(hook_stand_in MODULE stand_in.c)
target_compile_options(hook_stand_in PRIVATE -ffreestanding -fno-stack-protector)
target_link_options(hook_stand_in PRIVATE -nostdlib)

add_library(hook_actions OBJECT probe.c probe_calls.c probe_code.c probe_routes.c)
target_compile_definitions(hook_actions PRIVATE _GNU_SOURCE)
foreach(probe hook_probe hook_probe_static hook_probe_execstack)
  add_executable(${probe} $<TARGET_OBJECTS:hook_actions>)
endforeach()
target_link_options(hook_probe_static PRIVATE -static)
target_link_options(hook_probe_execstack PRIVATE LINKER:-z,execstack LINKER:--no-warn-execstack)

set_target_properties(hook_driver hook_stand_in hook_probe hook_probe_static hook_probe_execstack
  PROPERTIES PREFIX ""
  RUNTIME_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR} LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})
