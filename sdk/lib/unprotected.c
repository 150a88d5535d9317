/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The functions that the monitor replaces (see sdk/abi/link.h). These bodies run only in a process
 * that no policy applies to, where there is no domain to be inside of.
 */
#include "sdk/abi/link.h"
#include "sdk/include/keywall.h"

#include <stdio.h>
#include <stdlib.h>

int kw_link_find(const char *name, struct kw_link_domain *found)
{
    *found = (struct kw_link_domain){0};
    return KW_ERROR_NO_POLICY;
}

int kw_link_hold(const char *name)
{
    return KW_ERROR_NO_POLICY;
}

int kw_link_release(const char *name)
{
    return KW_ERROR_NO_POLICY;
}

kw_function kw_domain_entry(const char *domain, const char *name)
{
    return NULL;
}

const void *kw_domain_state(const char *domain)
{
    return NULL;
}

#define ONLY_INSIDE(result, name, ...)                                                             \
    result name(__VA_ARGS__)                                                                       \
    {                                                                                              \
        (void)fputs("keywall: " #name " works only inside an sdk domain\n", stderr);               \
        abort();                                                                                   \
    }

ONLY_INSIDE(void *, kw_alloc, size_t size)
ONLY_INSIDE(void, kw_free, void *block)
ONLY_INSIDE(void *, kw_state, size_t size)
ONLY_INSIDE(int, kw_check_buffer, const void *outside, size_t size)
ONLY_INSIDE(int, kw_copy_in, void *inside, const void *outside, size_t size)
ONLY_INSIDE(int, kw_copy_out, void *outside, const void *inside, size_t size)
ONLY_INSIDE(kw_handle, kw_handle_open, void *object, unsigned type, void (*destroy)(void *object))
ONLY_INSIDE(void *, kw_handle_get, kw_handle handle, unsigned type)
ONLY_INSIDE(void, kw_handle_put, kw_handle handle)
ONLY_INSIDE(int, kw_handle_close, kw_handle handle, unsigned type)
ONLY_INSIDE(uintptr_t, kw_call_out, kw_function function, uintptr_t a, uintptr_t b, uintptr_t c,
            uintptr_t d)
ONLY_INSIDE(void *, kw_shared_begin, size_t *size)
ONLY_INSIDE(int, kw_shared_save, const void *shared, size_t size)
ONLY_INSIDE(void, kw_shared_commit, void)
