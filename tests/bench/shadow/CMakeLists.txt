add_library(shadow-meter STATIC meter.c)
set_target_properties(shadow-meter PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})
