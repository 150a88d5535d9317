keywall_test_program(sqlite-speed SOURCES speed.c LIBRARIES sqlite3)
