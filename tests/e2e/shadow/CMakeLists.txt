# Each source is also built the ordinary way, as a control.
keywall_test_program(divert-plain SOURCES divert.c)
keywall_test_program(ordinary-plain SOURCES ordinary.cpp)
keywall_test_program(entry-plain SOURCES entry.c)
target_link_libraries(entry-plain PRIVATE libkeywall)
add_library(shadowed-plain MODULE library.c)
set_target_properties(shadowed-plain PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})

set(outputs)
function(build_shadowed output compiler source)
  add_custom_command(OUTPUT ${KEYWALL_TEST_DIR}/${output} DEPENDS ${source} keywall_shadow
    COMMAND ${KEYWALL_BIN_DIR}/${compiler} -O2 -fcf-protection ${ARGN}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${KEYWALL_TEST_DIR}/${output} VERBATIM)
  set(outputs ${outputs} ${KEYWALL_TEST_DIR}/${output} PARENT_SCOPE)
endfunction()

build_shadowed(divert-all keywall-gcc divert.c --keywall-scope=all)
build_shadowed(divert-strict keywall-gcc divert.c --keywall-scope=all --keywall-strict)
build_shadowed(ordinary-all keywall-g++ ordinary.cpp --keywall-scope=all)
build_shadowed(ordinary-strict keywall-g++ ordinary.cpp --keywall-scope=all --keywall-strict)
build_shadowed(libshadowed.so keywall-gcc library.c --keywall-scope=all -shared -fPIC
               -Wl,-soname,libshadowed.so)
build_shadowed(entry.o keywall-gcc entry.c --keywall-scope=all -c -I${PROJECT_SOURCE_DIR}/sdk/include)
build_shadowed(shadowed-unit.o keywall-gcc library.c -c -fPIC)
add_custom_target(shadowed-programs ALL DEPENDS ${outputs})

keywall_test_program(entry-all SOURCES ${KEYWALL_TEST_DIR}/entry.o)
add_dependencies(entry-all shadowed-programs)
target_link_libraries(entry-all PRIVATE libkeywall)
set_target_properties(entry-all PROPERTIES LINKER_LANGUAGE C)

# The guards' probe, made acceptable to a policy with a shadow stack.
add_executable(guard-probe-shadowed $<TARGET_OBJECTS:guard-probe>
                                    ${KEYWALL_TEST_DIR}/shadowed-unit.o)
add_dependencies(guard-probe-shadowed shadowed-programs)
target_link_libraries(guard-probe-shadowed PRIVATE libkeywall)
set_target_properties(guard-probe-shadowed PROPERTIES
  LINKER_LANGUAGE C RUNTIME_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})

keywall_test_program(forge SOURCES forge.c ${KEYWALL_TEST_DIR}/shadowed-unit.o)
target_compile_definitions(forge PRIVATE _GNU_SOURCE)
add_dependencies(forge shadowed-programs)
