pkg_check_modules(PROTOBUF REQUIRED IMPORTED_TARGET protobuf)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

set(protos keywall/v1/keywall.proto keywall/v1/sdk.proto)
set(sources)
foreach(proto ${protos})
  string(REPLACE ".proto" "" stem ${CMAKE_CURRENT_BINARY_DIR}/${proto})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND ${PROTOC} -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. --grpc_out=.
            --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${proto}
    DEPENDS ${proto})
  list(APPEND sources ${stem}.pb.cc ${stem}.grpc.pb.cc)
endforeach()

add_library(keywall_proto STATIC ${sources})
target_include_directories(keywall_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(keywall_proto PRIVATE -w)
target_link_libraries(keywall_proto PUBLIC PkgConfig::GRPC PkgConfig::PROTOBUF keywall_hardening)

install(FILES ${protos} DESTINATION ${CMAKE_INSTALL_DATADIR}/keywall/proto/keywall/v1)
