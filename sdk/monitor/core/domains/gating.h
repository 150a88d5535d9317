/* SPDX-License-Identifier: Apache-2.0 */
/* Putting gates between an unmodified library and its callers. A failure ends the process. */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_GATING_H
#define KEYWALL_MONITOR_CORE_DOMAINS_GATING_H

#include "sdk/monitor/core/rebind.h"
#include "sdk/monitor/lookup/libraries.h"

bool kw_is_exported_code(const struct kw_image *image, const Elf64_Sym *symbol);
/* Makes a stub for each function. Binds its symbol to that, or lists it in "stubs" by number. */
void kw_gate_exports(const struct kw_library *library, struct kw_rebinder *rebinder,
                     uintptr_t *stubs);

/* The gate for a function that the library hands out and doesn't export. */
uintptr_t kw_gate_unnamed(const struct kw_library *library, uintptr_t function);

/* Gates the library's functions, and gives it the domain's heap. */
void kw_gate_library(struct kw_library *library, struct kw_rebinder *rebinder);
/* Once it is relocated: its calls to itself need no gate. Lazy PLT slots keep going by the stub. */
void kw_bypass_own_gates(const struct kw_library *library);
void kw_ungate_library(const struct kw_library *library);

_Noreturn void kw_refuse_library(const struct kw_domain *domain, const char *name, const char *why);
/* Returns the result, or refuses the library if that is an error. */
long kw_library_must(const struct kw_library *library, long result);

#endif
