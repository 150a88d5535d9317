# The same library twice: a policy protects the first, and the second is the baseline.
foreach(name load-domain load-glibc)
  add_library(${name} MODULE load.c)
  target_compile_options(${name} PRIVATE -fno-builtin)
  target_link_options(${name} PRIVATE LINKER:-z,now)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})
endforeach()
keywall_test_program(heap-bench SOURCES heap_bench.c)
