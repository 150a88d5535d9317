/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Editing an object's dynamic symbols before ld.so has bound any. Every way of binding a name
 * (PLT, GOT, data pointers, dlsym, a later dlopen) then finds the edited value.
 */
#ifndef KEYWALL_MONITOR_SYMBOLS_H
#define KEYWALL_MONITOR_SYMBOLS_H

#include "sdk/monitor/code/image.h"

long kw_symbols_open(const struct kw_image *image);
long kw_symbols_close(const struct kw_image *image);

#endif
