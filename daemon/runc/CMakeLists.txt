find_package(nlohmann_json 3 REQUIRED)

add_library(keywall_runc STATIC arguments.cpp complement.cpp config.cpp seccomp.cpp)
target_link_libraries(keywall_runc PUBLIC keywall_base nlohmann_json::nlohmann_json)
keywall_unit_test(runc_test SOURCES runc_test.cpp LIBRARIES keywall_runc)

# It starts with every container, so it links as little as it can.
add_executable(keywall-runc folder.cpp main.cpp runtime.cpp verbs.cpp
               ../service/monitor_file.cpp ../service/off_switch.cpp ../service/runtime_calls.cpp)
target_link_libraries(keywall-runc PRIVATE keywall_runc)
target_compile_definitions(keywall-runc PRIVATE KW_ZYDIS_PATH="${KEYWALL_ZYDIS_PATH}")
set_target_properties(keywall-runc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${KEYWALL_BIN_DIR})
add_custom_command(TARGET keywall-runc POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink keywall-runc ${KEYWALL_BIN_DIR}/keywall-crun)
install(TARGETS keywall-runc RUNTIME DESTINATION bin)
install(FILES ${KEYWALL_BIN_DIR}/keywall-crun DESTINATION bin)
