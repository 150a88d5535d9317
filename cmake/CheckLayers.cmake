# Fails if a layer of the monitor uses a symbol or a header of a later one. The one exception is
# assembly that calls a function of gates/handlers.h.
#
# cmake -DNM=... -DSOURCE=sdk/monitor -DLAYERS=base;... -DOBJECTS=...;LAYER/FILE.o -P CheckLayers.cmake
cmake_minimum_required(VERSION 3.25)

list(JOIN LAYERS "|" any_layer)
file(READ ${SOURCE}/gates/handlers.h handlers)

function(check file layer what other)
  list(FIND LAYERS ${layer} own)
  list(FIND LAYERS ${other} theirs)
  if(theirs GREATER own)
    message(SEND_ERROR "${file} uses ${what}, of the later layer ${other}")
  endif()
endfunction()

execute_process(COMMAND ${NM} --print-file-name --extern-only ${OBJECTS}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" lines "${listing}")
set(row "\\.dir/[./]*((${any_layer})/[^:]+)\\.o:[0-9a-f ]* (.) (.+)$")
foreach(line IN LISTS lines)
  if(NOT line MATCHES "${row}")
    message(FATAL_ERROR "this symbol is in no layer: ${line}")
  elseif(NOT CMAKE_MATCH_3 STREQUAL "U")
    set(home_${CMAKE_MATCH_4} ${CMAKE_MATCH_2})
  endif()
endforeach()
list(FILTER lines INCLUDE REGEX " U ")
foreach(line IN LISTS lines)
  string(REGEX MATCH "${row}" line "${line}")
  set(file ${CMAKE_MATCH_1})
  set(layer ${CMAKE_MATCH_2})
  set(symbol ${CMAKE_MATCH_4})
  if(DEFINED home_${symbol} AND NOT (file MATCHES "\\.S$" AND handlers MATCHES "[ *]${symbol}\\("))
    check(${file} ${layer} ${symbol} ${home_${symbol}})
  endif()
endforeach()

# Inline functions and macros leave no symbol.
foreach(layer IN LISTS LAYERS)
  file(GLOB_RECURSE files RELATIVE ${SOURCE} ${SOURCE}/${layer}/*.[chS])
  foreach(file IN LISTS files)
    file(STRINGS ${SOURCE}/${file} includes REGEX "^#include \"sdk/monitor/")
    foreach(line IN LISTS includes)
      string(REGEX MATCH "sdk/monitor/(([a-z]+)/[^\"]+)" line "${line}")
      check(${file} ${layer} ${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
    endforeach()
  endforeach()
endforeach()
