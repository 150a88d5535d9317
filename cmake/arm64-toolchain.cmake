# Cross-builds for arm64 with Debian's compilers. The commands also need -DCMAKE_SYSROOT=DIR, a
# folder with the arm64 development packages unpacked in it. See docs/arm64.md.
#
# Name a folder with the target's kernel headers in KEYWALL_KERNEL_DIRS, and install with DESTDIR.
# -DKEYWALL_COMMANDS=OFF builds only the monitor and the module, which need no sysroot.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

if(CMAKE_SYSROOT)
  set(libraries ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu)
  set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
  set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)
  set(CMAKE_EXE_LINKER_FLAGS_INIT
      -Wl,-rpath-link,${libraries}:${CMAKE_SYSROOT}/lib/aarch64-linux-gnu)
  set(CMAKE_SKIP_RPATH ON)
endif()
