foreach(pair zlib:z lzma:lzma bz2:bz2 zstd:zstd brotli:brotlidec png:png jpeg:jpeg webp:webp
             tiff:tiff gif:gif expat:expat)
  string(REPLACE ":" ";" pair ${pair})
  list(POP_FRONT pair name library)
  keywall_test_program(decode-${name} SOURCES main.c ${name}.c LIBRARIES ${library})
endforeach()
