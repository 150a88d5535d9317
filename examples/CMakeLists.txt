# Each example is run by a test, and none is installed.
if(KEYWALL_TESTS)
  file(GLOB examples CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(example ${examples})
    cmake_path(GET example PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
else()
  # For the demo.
  add_subdirectory(over-read EXCLUDE_FROM_ALL)
  add_subdirectory(uploads EXCLUDE_FROM_ALL)
endif()
