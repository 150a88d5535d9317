# SPDX-License-Identifier: Apache-2.0
find_program(KEYWALL_SCDOC scdoc)
if(NOT KEYWALL_SCDOC)
  message(STATUS "scdoc was not found, so there will be no man pages")
  return()
endif()

# This first line has man format a page's tables.
set(first_line ${CMAKE_CURRENT_BINARY_DIR}/first-line)
file(WRITE ${first_line} "'\\\" t\n")

foreach(page keywall.1 keywall.3 keywall-gcc.1 keywall-policy.5 keywall-profile.5
             keywall-runc.1 keywalld.8)
  string(REGEX MATCH "[0-9]$" section ${page})
  set(folder ${PROJECT_BINARY_DIR}/share/man/man${section})
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/${page}
    COMMAND cat ${first_line} > ${folder}/${page}
    COMMAND ${KEYWALL_SCDOC} < ${CMAKE_CURRENT_SOURCE_DIR}/${page}.scd >> ${folder}/${page}
    DEPENDS ${page}.scd VERBATIM)
  install(FILES ${folder}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  list(APPEND pages ${folder}/${page})
endforeach()
add_custom_target(man_pages ALL DEPENDS ${pages})
