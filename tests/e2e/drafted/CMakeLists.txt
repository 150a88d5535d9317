set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})

add_library(terse SHARED terse.c)
add_executable(terse-user terse_user.c)
target_link_libraries(terse-user PRIVATE terse)
