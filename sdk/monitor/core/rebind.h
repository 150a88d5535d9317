/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The one place where an object's dynamic symbols are edited, before ld.so has bound any. Every way
 * of binding a name (PLT, GOT, data pointers, dlsym, a later dlopen) then finds the edited value.
 *
 * Keys don't govern execution, so a library's own function pointers must lead to gates too. Each
 * lea and each word of data that leads to a function of its unwind index gets a stub, which jumps
 * straight on if the thread is inside. The changed pages are copies, and are inspected again.
 */
#ifndef KEYWALL_MONITOR_CORE_REBIND_H
#define KEYWALL_MONITOR_CORE_REBIND_H

#include "sdk/monitor/base/image.h"

/* Start with the image and zeros. A failure is kept for kw_rebinder_finish(). */
struct kw_rebinder {
    const struct kw_image *image;
    struct kw_range pages; /* Those that are writable for now. */
    long error;
};

/* Points a definition or an import at the function. */
void kw_rebind(struct kw_rebinder *rebinder, const struct kw_symbol *symbol, uintptr_t function);
void kw_rebind_variable(struct kw_rebinder *rebinder, const struct kw_symbol *symbol,
                        uintptr_t address);
/* ld.so then finds no such definition. */
void kw_rebind_withdraw(struct kw_rebinder *rebinder, const struct kw_symbol *symbol);
/* As kw_rebind(), for every definition of the name. */
void kw_rebind_name(struct kw_rebinder *rebinder, const char *name, uintptr_t function);
/* For the one that new programs are linked to. Returns the function that it replaces, or 0. */
uintptr_t kw_rebind_default(struct kw_rebinder *rebinder, const char *name, uintptr_t function);

long kw_rebinder_finish(struct kw_rebinder *rebinder);

/*
 * Takes the write flag from a program header that lies with the symbols. Leak checkers and garbage
 * collectors scan every segment that has it, and would fault on data that is closed to them.
 */
long kw_show_as_read_only(const struct kw_image *image, uintptr_t header);

#endif
