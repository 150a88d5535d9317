cmake_minimum_required(VERSION 3.20)
project(tokens LANGUAGES C)
if(NOT TARGET Keywall::keywall)
  find_package(Keywall REQUIRED)
endif()
find_library(SODIUM_LIBRARY sodium REQUIRED)

add_library(tokens MODULE signer.c jwt.c)
target_link_libraries(tokens PRIVATE Keywall::keywall ${SODIUM_LIBRARY})

# Only --plain needs jwt.c and libsodium in the program.
add_executable(issue-tokens issue.c jwt.c)
target_link_libraries(issue-tokens PRIVATE Keywall::keywall ${SODIUM_LIBRARY})

# The policy needs the soname, which differs between releases of libsodium.
file(REAL_PATH ${SODIUM_LIBRARY} sodium_file)
string(REGEX MATCH "libsodium\\.so\\.[0-9]+" sodium_soname ${sodium_file})
file(READ tokens.yaml.in policy)
string(CONFIGURE "${policy}" policy @ONLY)
file(GENERATE OUTPUT tokens.yaml CONTENT "${policy}")
