/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The one place where an object's dynamic symbols are edited, before ld.so has bound any. Every way
 * of binding a name (PLT, GOT, data pointers, dlsym, a later dlopen) then finds the edited value.
 */
#ifndef KEYWALL_MONITOR_CORE_REBIND_H
#define KEYWALL_MONITOR_CORE_REBIND_H

#include "sdk/monitor/base/image.h"

/* Start with the image and zeros. A failure is kept for kw_rebinder_finish(). */
struct kw_rebinder {
    const struct kw_image *image;
    bool begun;
    long error;
};

/* Points a definition or an import at the function. */
void kw_rebind(struct kw_rebinder *rebinder, const struct kw_symbol *symbol, uintptr_t function);
/* The same for every definition of the name. */
void kw_rebind_name(struct kw_rebinder *rebinder, const char *name, uintptr_t function);

long kw_rebinder_finish(struct kw_rebinder *rebinder);

#endif
