find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)

add_compile_definitions(KEYWALL_VERSION="${PROJECT_VERSION}")

add_library(keywall_base STATIC
  base/files.cpp
  base/json.cpp
  base/text.cpp
)
target_link_libraries(keywall_base PUBLIC fmt::fmt tl::expected keywall_hardening)

add_library(keywall_command_line STATIC cli/command_line.cpp)
target_link_libraries(keywall_command_line PUBLIC keywall_base)
# CLI11 runs once, on a few words: optimising it would only slow the build.
target_compile_options(keywall_command_line PRIVATE -Og)

add_executable(keywall
  cli/main.cpp
  cli/version.cpp
)
target_link_libraries(keywall PRIVATE keywall_command_line)
set_target_properties(keywall PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${KEYWALL_BIN_DIR})
install(TARGETS keywall RUNTIME DESTINATION bin)
