add_compile_definitions(_GNU_SOURCE)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})

add_library(described SHARED described.c)
target_compile_options(described PRIVATE -fexceptions)
add_library(objects SHARED objects.cpp)
add_executable(described-user ../subject/main.c described_user.cpp)
target_link_libraries(described-user PRIVATE described objects)

add_library(faulty SHARED faulty.c)
add_executable(faulty-user ../subject/main.c faulty_user.c)
target_link_libraries(faulty-user PRIVATE subject)
target_link_options(faulty-user PRIVATE LINKER:-z,lazy -rdynamic)

add_library(borrower SHARED borrower.c borrower_large.c)
set_source_files_properties(borrower_large.c PROPERTIES
  COMPILE_OPTIONS "-mcmodel=large;-fcf-protection=none")
add_executable(borrower-user ../subject/main.c borrower_user.c)
target_link_libraries(borrower-user PRIVATE borrower z)
# So that it gets its own copy of the library's variable.
set_target_properties(borrower-user PROPERTIES POSITION_INDEPENDENT_CODE OFF)

add_executable(sqlite-user ../subject/main.c sqlite_user.c)
target_link_libraries(sqlite-user PRIVATE sqlite3)
add_executable(packing-user ../subject/main.c packing_user.c)
target_link_libraries(packing-user PRIVATE lzma z)

add_executable(png-decode png_decode.c)
target_link_libraries(png-decode PRIVATE png)
keywall_test_program(webp-pictures SOURCES webp_pictures.c LIBRARIES webp)

add_library(resident SHARED resident.c)
add_executable(resident-user ../subject/main.c resident_user.c)
target_link_libraries(resident-user PRIVATE resident z)
