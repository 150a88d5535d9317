# SPDX-License-Identifier: Apache-2.0
# Portable and freestanding: the arm64 monitor links it, and it is tested and timed natively.
add_library(keywall_patcher STATIC patch.c sites.c unwind.c)
target_compile_options(keywall_patcher PRIVATE
  -ffreestanding -fno-stack-protector -fvisibility=hidden -U_FORTIFY_SOURCE -Wconversion -Wvla)

keywall_unit_test(patcher_test SOURCES patcher_test.cpp LIBRARIES keywall_patcher)
