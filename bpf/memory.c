// SPDX-License-Identifier: GPL-2.0
/* Changes to mappings that neither an LSM hook nor mseal stops. They kill, as in guards.c. */
#include <linux/mman.h>

#include "bpf/events.h"

#define MADV_GUARD_INSTALL 102

/* Moving code gives it new neighbours, and growing it shows pages that nobody inspected. */
static __always_inline int vet_remap(const struct vm_area_struct *vma, __u64 address)
{
    struct kw_standing *standing = keyed_standing();

    if (standing && !(standing->grant_flags & KW_GRANT_WRITABLE_CODE) &&
        (BPF_CORE_READ(vma, vm_flags) & VM_EXEC))
        kill_process(standing, KW_CAUSE_UNVETTED_CODE, "mremap of code");
    /* A page of the reserve would take its domain's key along. */
    if (standing &&
        address - keyed(standing)->guards.zone_start < keyed(standing)->guards.zone_size)
        kill_process(standing, KW_CAUSE_KERNEL_ROUTE, "mremap of Keywall's pages");
    return 0;
}

HOOK("fexit/vma_to_resize", kw_remap, unsigned long address, unsigned long old_size,
     unsigned long new_size, unsigned long flags, struct vm_area_struct *vma)
{
    return vet_remap(vma, address);
}

/* Only mremap calls these two, and for each mapping, however many one call moves. */
WATCH(copy_vma, kw_move, struct vm_area_struct **source)
{
    const struct vm_area_struct *vma = NULL;

    bpf_probe_read_kernel(&vma, sizeof(void *), source);
    return vet_remap(vma, BPF_CORE_READ(vma, vm_start));
}

WATCH(vma_merge_extend, kw_grow, void *iterator, struct vm_area_struct *vma)
{
    return vet_remap(vma, BPF_CORE_READ(vma, vm_start));
}

/*
 * Sealing protects only anonymous pages from madvise. A sealed page of a file could still go back
 * to the file's bytes, or be left out of a fork's child and replaced there.
 */
static __always_inline int vet_advice(const struct vm_area_struct *vma, int advice)
{
    const bool discards = advice == MADV_DONTNEED || advice == MADV_DONTNEED_LOCKED;
    const bool removes = advice == MADV_DONTFORK || advice == MADV_GUARD_INSTALL;
    struct kw_standing *standing = discards || removes ? keyed_standing() : NULL;

    if (standing && (BPF_CORE_READ(vma, vm_flags) & kw_trial.sealed_flag) &&
        BPF_CORE_READ(vma, vm_file) && (removes || BPF_CORE_READ(vma, anon_vma)) &&
        !in_monitor(standing))
        kill_process(standing, KW_CAUSE_KERNEL_ROUTE, "madvise of sealed pages");
    return 0;
}

WATCH(can_modify_vma_madv, kw_discard, struct vm_area_struct *vma, int advice)
{
    return vet_advice(vma, advice);
}

WATCH(madvise_vma_behavior, kw_discard_bundled, struct madvise_behavior *request)
{
    if (!bpf_core_field_exists(request->vma))
        return 0;
    return vet_advice(BPF_CORE_READ(request, vma), BPF_CORE_READ(request, behavior));
}
