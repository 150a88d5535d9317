# SPDX-License-Identifier: Apache-2.0
# Under /usr, Debian's zsh looks only in vendor-completions.
if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
  set(zsh_folder vendor-completions)
else()
  set(zsh_folder site-functions)
endif()
install(FILES zsh/_keywall zsh/_keywalld DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${zsh_folder})
install(FILES bash/keywall bash/keywalld
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
