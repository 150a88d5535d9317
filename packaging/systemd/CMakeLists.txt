# SPDX-License-Identifier: Apache-2.0
# The service names the commands, and "cmake --install --prefix" chooses their place only then.
install(CODE "
  get_filename_component(bindir \"\${CMAKE_INSTALL_PREFIX}/bin\" ABSOLUTE)
  string(REPLACE % %% bindir \"\${bindir}\")
  configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/keywalld.service.in]]
                 [[${CMAKE_CURRENT_BINARY_DIR}/keywalld.service]] @ONLY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/keywalld.service keywalld.socket keywall-module.service
        DESTINATION lib/systemd/system)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  install(DIRECTORY arm64/ DESTINATION lib/systemd/system)
endif()
