add_library(picture SHARED picture.c)
set_target_properties(picture PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})
keywall_test_program(upload-service SOURCES service.c LIBRARIES picture)
keywall_test_program(upload-load SOURCES load.c)
