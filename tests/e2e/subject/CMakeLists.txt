add_compile_definitions(_GNU_SOURCE)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${KEYWALL_TEST_DIR})

add_library(neighbour SHARED neighbour.c)

# The same library as today's linkers make it, as older ones did, and in a form that is refused.
add_library(subject_objects OBJECT subject.c churn.c registers.S)
foreach(name subject subject_old subject_norelro)
  add_library(${name} SHARED $<TARGET_OBJECTS:subject_objects>)
  target_link_libraries(${name} PRIVATE neighbour)
endforeach()
target_link_options(subject PRIVATE LINKER:-z,now)
target_link_options(subject_old PRIVATE LINKER:-z,noseparate-code LINKER:--hash-style=sysv)
target_link_options(subject_norelro PRIVATE LINKER:-z,norelro)

add_library(subject_scenarios OBJECT main.c calls.c code.c concurrency.c jit.c)
foreach(name subject-user subject-user-now)
  add_executable(${name} $<TARGET_OBJECTS:subject_scenarios>)
  target_link_libraries(${name} PRIVATE subject)
endforeach()
target_link_options(subject-user PRIVATE LINKER:-z,lazy -no-pie)
target_link_options(subject-user-now PRIVATE LINKER:-z,now -pie)

add_executable(subject-late late.c)
add_executable(subject-throw throw.cpp)
target_link_libraries(subject-throw PRIVATE subject)

add_library(methods SHARED methods.c)
add_executable(methods-user main.c methods_user.c)
target_link_libraries(methods-user PRIVATE methods)
add_executable(methods-late main.c methods_late.c)
add_library(methods-spread SHARED methods_spread.c)
target_link_options(methods-spread PRIVATE -nostartfiles)
