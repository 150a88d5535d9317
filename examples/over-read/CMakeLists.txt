find_package(OpenSSL 3.0 REQUIRED)
keywall_test_program(over-read-server SOURCES server.c LIBRARIES OpenSSL::SSL)
