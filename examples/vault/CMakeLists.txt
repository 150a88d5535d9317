cmake_minimum_required(VERSION 3.20)
project(vault LANGUAGES C)
if(NOT TARGET Keywall::keywall)
  find_package(Keywall REQUIRED)
endif()

add_executable(vault vault.c)
target_link_libraries(vault PRIVATE Keywall::keywall)
