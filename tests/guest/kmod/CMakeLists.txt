keywall_test_program(pkeys SOURCES pkeys.c)
keywall_test_program(count-by-fentry SOURCES count_by_fentry.c LIBRARIES bpf)
