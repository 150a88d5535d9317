/* SPDX-License-Identifier: Apache-2.0 */
/* keywall.h: memory, buffers and calls out. */
#include "sdk/monitor/inside/strict/api.h"

#include "sdk/abi/link.h"
#include "sdk/include/keywall.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/memory/heap.h"
#include "sdk/monitor/report/report.h"

void kw_not_inside(void)
{
    kw_crash("called a function of keywall.h that works only inside an sdk domain; call entry "
             "points through KW_GATE");
}

void *kw_alloc(size_t size)
{
    return kw_heap_allocate_wiped(kw_self(), size);
}

void kw_free(void *block)
{
    if (block)
        kw_heap_wipe_and_free(kw_self(), block);
}

void *kw_state(size_t size)
{
    const struct kw_domain *domain = kw_self();
    void **state = &domain->control->strict.state;
    if (!__atomic_load_n(state, __ATOMIC_ACQUIRE)) {
        void *block = kw_alloc(size);
        if (!__sync_bool_compare_and_swap(state, NULL, block))
            kw_free(block);
    }
    return *state && kw_heap_block_size(domain, *state) >= size ? *state : NULL;
}

int kw_check_buffer(const void *outside, size_t size)
{
    bool good = !size || (outside && kw_is_outside((struct kw_range){(uintptr_t)outside, size}));
    return good ? KW_OK : KW_ERROR_BUFFER;
}

int kw_copy_in(void *inside, const void *outside, size_t size)
{
    int error = kw_check_buffer(outside, size);
    if (!error)
        memcpy(inside, outside, size);
    return error;
}

int kw_copy_out(void *outside, const void *inside, size_t size)
{
    int error = kw_check_buffer(outside, size);
    if (!error)
        memcpy(outside, inside, size);
    return error;
}

uintptr_t kw_call_out(kw_function function, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d)
{
    const struct kw_domain *domain = kw_self();
    /* Outside code could fork there, and both copies would go on as the lock's holder. */
    if (kw_own_slot()->in_transaction)
        kw_gate_fault(domain, "called out during a shared transaction");
    return kw_call_scrubbed(a, b, c, d, function, domain->callout);
}

void kw_link_self(struct kw_link_domain *self)
{
    const struct kw_domain *domain = kw_self();
    *self = (struct kw_link_domain){kw_fixed.grant, domain->rule, domain->pkey};
}
