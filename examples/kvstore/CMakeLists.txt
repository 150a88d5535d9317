cmake_minimum_required(VERSION 3.20)
project(kvstore LANGUAGES C CXX)
if(NOT TARGET Keywall::keywall)
  find_package(Keywall REQUIRED)
endif()

# A protected library gets its imports from the monitor, which has no C++ runtime.
add_library(kvstore MODULE store.cpp)
target_compile_features(kvstore PRIVATE cxx_std_17)
target_compile_options(kvstore PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(kvstore PRIVATE Keywall::keywall)

add_executable(kv kv.c)
target_link_libraries(kv PRIVATE Keywall::keywall)

file(GENERATE OUTPUT kvstore.yaml INPUT kvstore.yaml.in)
