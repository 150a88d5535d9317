foreach(part proto inspect monitor runtime lib openssl returns/gcc)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()

# The arm64 monitor's patcher, for its tests and its benchmark.
if(KEYWALL_TESTS)
  add_subdirectory(returns/patcher)
endif()
