# SPDX-License-Identifier: Apache-2.0
# Freestanding: the monitor links this too. Users supply Zydis through struct kw_zydis.
add_library(keywall_inspect STATIC
  body.c cancellable.c classify.c decode.c elf.c emit.c entries.c escape.c function.c output.c
  patches.c plan.c reencode.c remedy.c scan.c syscalls.c trampoline.c unwind.c)
target_compile_options(keywall_inspect PRIVATE
  -ffreestanding -fno-stack-protector -fvisibility=hidden -ffunction-sections -U_FORTIFY_SOURCE
  -Wconversion -Wvla -Wframe-larger-than=8192)

keywall_unit_test(inspect_test
  SOURCES rewrite_test.cpp scan_test.cpp
          testing/enter.S testing/generator.cpp testing/machine.cpp testing/sample.c
  LIBRARIES keywall_inspect Zydis rapidcheck)
