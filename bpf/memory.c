// SPDX-License-Identifier: GPL-2.0
/* Changes to mappings that neither an LSM hook nor mseal stops. They kill, as in guards.c. */
#include <linux/mman.h>

#include "bpf/events.h"

/* Moving code gives it new neighbours, and growing it shows pages that nobody inspected. */
HOOK("fexit/vma_to_resize", kw_remap, unsigned long address, unsigned long old_size,
     unsigned long new_size, unsigned long flags, struct vm_area_struct *vma)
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

/*
 * Sealing protects only anonymous pages from madvise. A sealed page of a file could still go back
 * to the file's bytes, or be left out of a fork's child and replaced there.
 */
HOOK("fentry/can_modify_vma_madv", kw_discard, struct vm_area_struct *vma, int advice)
{
    struct kw_standing *standing = keyed_standing();
    const bool discards = advice == MADV_DONTNEED || advice == MADV_DONTNEED_LOCKED;

    if (standing && (vma->vm_flags & kw_trial.sealed_flag) && vma->vm_file &&
        (advice == MADV_DONTFORK || (discards && vma->anon_vma)) && !in_monitor(standing))
        kill_process(standing, KW_CAUSE_KERNEL_ROUTE, "madvise of sealed pages");
    return 0;
}
