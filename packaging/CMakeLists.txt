# SPDX-License-Identifier: Apache-2.0
add_subdirectory(completions)
add_subdirectory(man)
add_subdirectory(systemd)

install(FILES prometheus/alerts.yaml DESTINATION share/keywall/prometheus)
