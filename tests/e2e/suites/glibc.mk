# SPDX-License-Identifier: Apache-2.0
# Builds the tests of one folder of glibc's source against the installed libc. The folder's own
# Makefile says what the tests are and what each needs; this stands in for the rules around it.
# For each test that builds, out/TEST.out holds its command line.
objpfx := out/
build-shared := yes
libpthread-routines-var := routines
have-z-execstack := yes
have-cxx-thread_local := yes
LDFLAGS-rdynamic := -rdynamic
LDFLAGS-Bsymbolic := -Wl,-Bsymbolic
stack-align-test-flags := -msse
common-objpfx := /usr/lib/x86_64-linux-gnu/
libsupport := ../support/out/libsupport.a
test = $(basename $(@F))
host-test-program-cmd = out/$(test)
make-test-out = echo '$(subst /malloc/,,$($(test)-ENV)) out/$(test) $($(test)-ARGS)'
evaluate-test := true

include Makefile
ifeq ($(subdir),nptl)
include ../sysdeps/pthread/Makefile
endif

folders := ../sysdeps/pthread ../sysdeps/unix/sysv/linux
vpath %.c $(folders)
vpath %.cc $(folders)
compile = -c -O0 -w -pipe -D_GNU_SOURCE -I../headers $(addprefix -idirafter ,.. . $(folders)) \
          -include ../headers/config.h $(CPPFLAGS-$(<F)) $(CFLAGS-$(<F)) $< -o $@
link = $(LDFLAGS-$(@F)) -o $@ -Wl,--no-as-needed $^ -Wl,--as-needed $(LDLIBS-$(@F)) -lstdc++ -lm

out/%.o: %.c ; $(CC) $(compile)
out/%.o: %.cc ; $(CXX) $(compile)
out/%.os: %.c ; $(CC) -fPIC $(compile)
out/%.os: %.cc ; $(CXX) -fPIC $(compile)

ifeq ($(subdir),support)
objects := $(libsupport-routines:%=out/%.o)
.DEFAULT_GOAL := objects
objects: $(objects)
else
# A static program can't run under a policy.
programs := $(addprefix out/,$(sort $(filter-out $(tests-static) $(left-out), \
                                                 $(tests) $(tests-internal))))
.DEFAULT_GOAL := commands
commands: $(programs:=.out)
$(modules-names:%=out/%.so): out/%.so: out/%.os ; $(CC) -shared $(link)
$(programs): out/%: out/%.o ; $(CC) $(link) $(libsupport)
out/%.out: out/% ; $(make-test-out) > $@
endif
