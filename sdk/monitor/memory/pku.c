/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/memory/pku.h"

#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/report/report.h"

/* The kernel starts a handler with only key 0 open. */
#define DEFAULT_RIGHTS 0x55555554U
#define POPULATE_WRITE 23

long kw_pku_protect(struct kw_range range, int protection, int pkey)
{
    return kw_syscall(SYS_pkey_mprotect, range.start, range.size, protection, pkey);
}

bool kw_pku_is_writable(struct kw_range bytes)
{
    uintptr_t start = kw_page_down(bytes.start);
    return !kw_syscall(SYS_madvise, start, kw_page_up(kw_end(bytes)) - start, POPULATE_WRITE);
}

bool kw_pku_key_programs(struct kw_range pages, int pkey)
{
    return kw_is_outside(pages) && kw_pku_is_writable(pages) &&
           !kw_pku_protect(pages, PROT_READ | PROT_WRITE, pkey);
}

bool kw_pku_is_inside(const struct kw_frame *frame, const struct kw_local *local)
{
    (void)local;
    return ~kw_fp_rights(frame->context.fp) & kw_fixed.outside;
}

bool kw_pku_is_in(const struct kw_frame *frame, const struct kw_local *local,
                  const struct kw_domain *domain)
{
    (void)local;
    return (kw_fp_rights(frame->context.fp) & kw_fixed.ours) == domain->inside;
}

void kw_pku_set_rights(struct kw_frame *frame, const struct kw_domain *domain, bool fresh)
{
    uint32_t own = fresh ? DEFAULT_RIGHTS : kw_fp_rights(frame->context.fp);
    uint32_t ours = domain ? domain->inside : kw_fixed.outside;
    kw_fp_set_rights(frame->context.fp, (own & ~kw_fixed.ours) | (ours & kw_fixed.ours));
}

uint32_t kw_pku_step_bits(const struct kw_domain *domain)
{
    return KW_NO_RIGHTS(domain ? domain->pkey : 0);
}

/* Nothing else takes a domain's key out of a frame's rights, and the grant can't be changed. */
void kw_pku_begin_step(struct kw_frame *frame, const struct kw_domain *domain, uint32_t *opened)
{
    if (domain && !kw_asked(KW_GRANT_AUDIT))
        kw_crash("the monitor was about to open a domain outside audit mode");
    uint32_t rights = kw_fp_rights(frame->context.fp);
    *opened |= rights & kw_pku_step_bits(domain);
    kw_fp_set_rights(frame->context.fp, rights & ~kw_pku_step_bits(domain));
}

void kw_pku_end_step(struct kw_frame *frame, uint32_t opened)
{
    kw_fp_set_rights(frame->context.fp, kw_fp_rights(frame->context.fp) | opened);
}
