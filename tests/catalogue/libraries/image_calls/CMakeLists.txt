foreach(name png jpeg webp tiff freetype)
  keywall_test_program(${name}-calls SOURCES main.c ${name}.c LIBRARIES ${name})
endforeach()
target_include_directories(freetype-calls SYSTEM PRIVATE /usr/include/freetype2)
