keywall_test_program(latency SOURCES latency.c)
keywall_test_program(counted-loop SOURCES counted_loop.c)
