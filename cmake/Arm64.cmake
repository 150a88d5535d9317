# The parts that exist on arm64, where Keywall signs return addresses and has no domains.

option(KEYWALL_COMMANDS "Build keywalld and the keywall command" ON)

add_subdirectory(sdk/returns/patcher)
add_subdirectory(sdk/returns/arm64)
add_subdirectory(kmod)
if(KEYWALL_COMMANDS)
  add_subdirectory(sdk/proto)
  add_subdirectory(bpf)
  add_subdirectory(daemon)
endif()
