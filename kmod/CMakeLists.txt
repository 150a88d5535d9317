# SPDX-License-Identifier: GPL-2.0
# Kbuild writes beside its sources, so each kernel gets a copy of them, in build/kmod/RELEASE.

set(KEYWALL_KERNEL_DIRS "" CACHE STRING "Folders like /lib/modules/RELEASE to build keywall.ko for")
if(NOT KEYWALL_KERNEL_DIRS)
  return()
endif()

find_program(KEYWALL_MAKE make REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c *.h *.S Kbuild)

set(modules keywall.ko)
set(options)
if(KEYWALL_TESTS)
  list(APPEND modules example/keywall_example.ko selftest/keywall_selftest.ko
                      selftest/keywall_subject.ko selftest/keywall_diverter.ko
                      selftest/keywall_shadowed.ko)
  list(APPEND options KEYWALL_PLUGIN=$<TARGET_FILE:keywall_shadow>)
  set(plugin keywall_shadow)
else()
  list(APPEND options KEYWALL_EXTRAS=)
endif()
if(CMAKE_CROSSCOMPILING)
  list(APPEND options CROSS_COMPILE=${CMAKE_LIBRARY_ARCHITECTURE}-)
endif()
if(KEYWALL_WERROR)
  list(APPEND options KCFLAGS=-Werror)
endif()

set(outputs)
foreach(kernel IN LISTS KEYWALL_KERNEL_DIRS)
  cmake_path(GET kernel FILENAME release)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${release})
  foreach(source IN LISTS sources)
    configure_file(${source} ${folder}/${source} COPYONLY)
  endforeach()
  list(TRANSFORM sources PREPEND ${folder}/ OUTPUT_VARIABLE inputs)
  list(TRANSFORM modules PREPEND ${folder}/ OUTPUT_VARIABLE built)
  # The headers come without vmlinux, which a module's BTF would need.
  add_custom_command(OUTPUT ${built} DEPENDS ${inputs} ${plugin}
    COMMAND ${KEYWALL_MAKE} -s -C ${kernel}/build M=${folder} CONFIG_DEBUG_INFO_BTF_MODULES=
            ${options} modules
    COMMAND ${CMAKE_COMMAND} -E touch_nocreate ${built}
    COMMENT "Building keywall.ko for ${release}" VERBATIM)
  list(APPEND outputs ${built})
  # Outside any prefix, so only on request: cmake --install build --component module
  install(FILES ${folder}/keywall.ko DESTINATION /lib/modules/${release}/updates
          COMPONENT module EXCLUDE_FROM_ALL)
endforeach()
add_custom_target(kmod ALL DEPENDS ${outputs})
