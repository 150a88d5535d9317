/* SPDX-License-Identifier: Apache-2.0 */
/*
 * kw_local.view is 0 outside, and the domain's number plus one from before the first page opens
 * until after the last has closed. A signal in between closes the domain for its handler, then
 * opens all of it again and sets DISTURBED, which makes an interrupted close start over.
 */
#include "sdk/monitor/memory/view.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/lookup/witness.h"
#include "sdk/monitor/memory/arena.h"
#include "sdk/monitor/report/report.h"

#define DISTURBED 0x100U
#define OPEN (PROT_READ | PROT_WRITE)

/* The true extent lies in the domain, and can be read only once that is open. */
static KW_PLAIN uintptr_t extent_hints[KW_MAX_DOMAINS];

/* With threads-share-view, a domain is open while any thread is in it. */
static KW_PLAIN uint32_t visitors[KW_MAX_DOMAINS];
/* Guards visitors, and the making of slots. */
static KW_PLAIN struct kw_lock lock;

static bool shared(void)
{
    return kw_granted(KW_GRANT_THREADS_SHARE_VIEW);
}

static const struct kw_domain *domain_of(uint32_t view)
{
    return &kw_fixed.domains[((view & ~DISTURBED) - 1) % KW_MAX_DOMAINS];
}

static bool is_current(const struct kw_domain *domain)
{
    return kw_local.view && domain_of(kw_local.view) == domain;
}

static void protect(const struct kw_domain *domain, struct kw_range range, int protection)
{
    long result = kw_mprotect(range, protection);
    if (kw_failed(result))
        kw_crash("can't switch domain \"%s\": mprotect: %s", domain->rule->name,
                 kw_error_text(result));
}

/* The range that runs up to the heap's extent may start with the first stack. */
static uintptr_t main_start(const struct kw_domain *domain)
{
    return domain->flipped ? kw_slot_stack(domain, domain->slots).start : (uintptr_t)domain->slots;
}

static void protect_stacks_and_data(const struct kw_domain *domain, int protection)
{
    const struct kw_control *control = domain->control;
    if (kw_has_witness(domain))
        protect(domain, (struct kw_range){kw_domain_witness(domain), KW_PAGE},
                protection == OPEN ? PROT_READ : PROT_NONE);
    for (uint32_t i = domain->flipped ? 1 : 0; i < control->slots_made; i++)
        protect(domain, kw_slot_stack(domain, &domain->slots[i]), protection);
    for (size_t i = 0; i < KW_MAX_DATA_RANGES; i++) {
        if (control->data[i].size)
            protect(domain, control->data[i], protection);
    }
}

static void open_pages(const struct kw_domain *domain)
{
    uintptr_t hint = __atomic_load_n(&extent_hints[domain->number], __ATOMIC_RELAXED);
    hint = kw_min(kw_max(kw_page_down(hint), domain->heap.start), kw_end(domain->heap));
    protect(domain, kw_between(main_start(domain), hint), OPEN);
    uintptr_t extent = domain->control->extent;
    if (hint < extent)
        protect(domain, kw_between(hint, extent), OPEN);

    protect_stacks_and_data(domain, OPEN);
}

static void close_pages(const struct kw_domain *domain)
{
    int closed = domain->rule->outside == KW_OUTSIDE_READ_ONLY ? PROT_READ : PROT_NONE;
    protect_stacks_and_data(domain, closed);
    uintptr_t extent = domain->control->extent;
    extent_hints[domain->number] = extent;
    protect(domain, kw_between(main_start(domain), extent), closed);
}

/* Signals are blocked. */
static void add_visitor(const struct kw_domain *domain)
{
    kw_acquire(&lock);
    if (visitors[domain->number]++ == 0)
        open_pages(domain);
    kw_release(&lock);
}

static void drop_visitor(const struct kw_domain *domain)
{
    kw_acquire(&lock);
    if (--visitors[domain->number] == 0)
        close_pages(domain);
    kw_release(&lock);
}

uint32_t kw_view_suspend(void)
{
    uint32_t view = kw_local.view;
    if (view && shared()) {
        drop_visitor(domain_of(view));
    } else if (view) {
        open_pages(domain_of(view));
        close_pages(domain_of(view));
    }
    kw_local.view = 0;
    return view;
}

void kw_view_resume(uint32_t view)
{
    if (!view)
        return;
    if (shared())
        add_visitor(domain_of(view));
    else
        open_pages(domain_of(view));
    kw_local.view = view | DISTURBED;
}

void kw_view_step_in(uint32_t view)
{
    if (shared()) {
        uint64_t mask = kw_block_signals();
        kw_view_resume(view);
        kw_restore_signals(mask);
        return;
    }
    kw_local.view = view;
    open_pages(domain_of(view));
}

uint32_t kw_view_step_out(void)
{
    uint32_t view = kw_local.view & ~DISTURBED;
    if (shared()) {
        uint64_t mask = kw_block_signals();
        kw_view_suspend();
        kw_restore_signals(mask);
        return view;
    }
    for (kw_local.view = view;; kw_view_step_in(view)) {
        close_pages(domain_of(view));
        if (__sync_bool_compare_and_swap(&kw_local.view, view, 0))
            return view;
    }
}

static struct kw_slot *claim_slot(const struct kw_domain *domain)
{
    for (;;) {
        uint32_t made = __atomic_load_n(&domain->control->slots_made, __ATOMIC_ACQUIRE);
        for (struct kw_slot *slot = domain->slots; slot < domain->slots + made; slot++) {
            if (slot->state == slot->idle && __atomic_exchange_n(&slot->state, 0, __ATOMIC_ACQUIRE))
                return slot;
        }
        uint64_t mask = kw_lock(&lock);
        bool added = kw_domain_add_slot(domain);
        kw_unlock(&lock, mask);
        if (!added)
            kw_gate_fault(domain, "ran out of stacks");
    }
}

struct kw_view_call kw_view_enter(uint32_t selector, uintptr_t caller_sp, uintptr_t caller_rbx)
{
    uint32_t view = (selector >> KW_SELECTOR_SHIFT) + 1;
    const struct kw_domain *domain = domain_of(view);
    kw_view_step_in(view);
    struct kw_slot *slot = claim_slot(domain);
    slot->caller_sp = caller_sp;
    slot->caller_rbx = caller_rbx;
    slot->selector = selector;
    kw_slot_copy_arguments(slot);
    return (struct kw_view_call){slot, domain->entries[selector % KW_MAX_ENTRIES]};
}

void kw_view_leave(struct kw_slot *slot)
{
    __atomic_store_n(&slot->state, slot->idle, __ATOMIC_RELEASE);
    kw_view_step_out();
}

uintptr_t kw_view_caller_sp(uintptr_t sp)
{
    const struct kw_domain *domain = domain_of(kw_local.view);
    const struct kw_slot *slot = kw_slot_at(domain, sp);
    if (!slot)
        kw_gate_fault(domain, "called out from a stack that is not its own");
    return slot->caller_sp;
}

static void borrow(const struct kw_domain *domain)
{
    if (shared())
        add_visitor(domain);
    else if (!is_current(domain))
        open_pages(domain);
}

static void give_back(const struct kw_domain *domain)
{
    if (shared())
        drop_visitor(domain);
    else if (!is_current(domain))
        close_pages(domain);
}

long kw_view_visit(const struct kw_domain *domain, kw_errand *errand, uintptr_t a, uintptr_t b,
                   uintptr_t c)
{
    borrow(domain);
    long result = errand(domain, a, b, c);
    give_back(domain);
    return result;
}

long kw_view_first_visit(const struct kw_domain *domain, kw_errand *errand, uintptr_t a,
                         uintptr_t b, uintptr_t c)
{
    long result = errand(domain, a, b, c);
    if (!kw_failed(result))
        close_pages(domain);
    return result;
}

long kw_view_protect(struct kw_range range, int protection, int pkey)
{
    (void)pkey;
    return kw_mprotect(range, protection);
}

void kw_view_before_fork(void)
{
    kw_acquire(&lock);
}

/* A domain that only lost threads were in is closed by the next visit, which follows at once. */
void kw_view_after_fork(bool child)
{
    kw_each_domain (domain) {
        if (child)
            visitors[domain->number] = is_current(domain);
    }
    kw_release(&lock);
}

bool kw_view_is_inside(const struct kw_frame *frame, const struct kw_local *local)
{
    (void)frame;
    return local->view;
}

bool kw_view_is_in(const struct kw_frame *frame, const struct kw_local *local,
                   const struct kw_domain *domain)
{
    (void)frame;
    return (local->view & ~DISTURBED) == domain->number + 1U;
}

uint32_t kw_view_step_bits(const struct kw_domain *domain)
{
    return 1U << domain->number;
}

void kw_view_begin_step(struct kw_frame *frame, const struct kw_domain *domain, uint32_t *opened)
{
    (void)frame;
    if (*opened & kw_view_step_bits(domain))
        return;
    *opened |= kw_view_step_bits(domain);
    borrow(domain);
}

void kw_view_end_step(struct kw_frame *frame, uint32_t opened)
{
    (void)frame;
    kw_each_domain (domain) {
        if (opened & kw_view_step_bits(domain))
            give_back(domain);
    }
}
