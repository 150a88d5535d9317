keywall_test_program(patch-time SOURCES patch_time.c LIBRARIES keywall_patcher)
