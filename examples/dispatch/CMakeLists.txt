cmake_minimum_required(VERSION 3.20)
project(dispatch LANGUAGES CXX)
if(NOT TARGET Keywall::keywall)
  find_package(Keywall REQUIRED)
endif()

add_executable(dispatch dispatch.cpp)
target_compile_features(dispatch PRIVATE cxx_std_17)
target_link_libraries(dispatch PRIVATE Keywall::keywall)
