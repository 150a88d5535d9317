# libkeywall. Its HTTP/2 and protobuf code is static and hidden, so it needs only libc.
include(CMakePackageConfigHelpers)
find_program(PROTOC_C protoc-c REQUIRED)
find_library(NGHTTP2_ARCHIVE libnghttp2.a REQUIRED)
find_library(PROTOBUF_C_ARCHIVE libprotobuf-c.a REQUIRED)

set(protos ${PROJECT_SOURCE_DIR}/sdk/proto)
set(stem ${CMAKE_CURRENT_BINARY_DIR}/keywall/v1/sdk.pb-c)
add_custom_command(OUTPUT ${stem}.c ${stem}.h
  COMMAND ${PROTOC_C} -I${protos} --c_out=. keywall/v1/sdk.proto
  DEPENDS ${protos}/keywall/v1/sdk.proto)

add_compile_definitions(_GNU_SOURCE)
# Callbacks and stand-ins have the parameters that others gave them.
add_compile_options(-Wno-unused-parameter)

add_library(keywall_grpc_client STATIC grpc.c)
target_link_libraries(keywall_grpc_client PUBLIC ${NGHTTP2_ARCHIVE} PRIVATE keywall_hardening)

add_library(libkeywall SHARED errors.c request.c stderr.c unprotected.c ${stem}.c)
add_library(Keywall::keywall ALIAS libkeywall)
set_target_properties(libkeywall PROPERTIES
  OUTPUT_NAME keywall
  EXPORT_NAME keywall
  VERSION 1.0.0
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/keywall.map)
target_include_directories(libkeywall SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(libkeywall INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/sdk/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(libkeywall PRIVATE keywall_grpc_client ${PROTOBUF_C_ARCHIVE} keywall_hardening)
target_link_options(libkeywall PRIVATE LINKER:-z,defs LINKER:--gc-sections LINKER:--wrap=stderr
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/keywall.map)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Keywall)
file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(keywall.pc.in keywall.pc @ONLY)
write_basic_package_version_file(KeywallConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS libkeywall EXPORT Keywall LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(EXPORT Keywall NAMESPACE Keywall:: FILE KeywallConfig.cmake DESTINATION ${package})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/KeywallConfigVersion.cmake DESTINATION ${package})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/keywall.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY ../include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
