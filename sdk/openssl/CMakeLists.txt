find_package(OpenSSL 3.0 REQUIRED)

function(keywall_tls_module name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES
    PREFIX ""
    C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_RUNTIME_DIR})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE OPENSSL_SUPPRESS_DEPRECATED)
  target_link_options(${name} PRIVATE LINKER:-z,now)
  install(TARGETS ${name} LIBRARY DESTINATION ${KEYWALL_RUNTIME_SUBDIR})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS provider/*.c)
keywall_tls_module(keywall-tls-provider ${sources})
target_link_libraries(keywall-tls-provider PRIVATE OpenSSL::SSL keywall_hardening)
target_link_options(keywall-tls-provider PRIVATE LINKER:-z,defs)

# Only the monitor's private loader maps this one. It binds the imports by name, to libcrypto and
# to the monitor's own functions. The stack protector's canary would come from TLS.
file(GLOB sources CONFIGURE_DEPENDS domain/*.c)
keywall_tls_module(keywall-tls-domain ${sources} ../monitor/base/pattern.c)
target_compile_options(keywall-tls-domain PRIVATE
  -fno-stack-protector -fstack-clash-protection -U_FORTIFY_SOURCE)
target_include_directories(keywall-tls-domain PRIVATE ${OPENSSL_INCLUDE_DIR})
target_link_options(keywall-tls-domain PRIVATE -nostdlib LINKER:-z,separate-code)

# The monitor is of no use to a TLS server without them.
add_dependencies(keywall-monitor keywall-tls-provider keywall-tls-domain)
