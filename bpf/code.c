// SPDX-License-Identifier: GPL-2.0
/* What a task may map: nothing but the monitor at first, and then only the monitor makes code. */
#include <linux/fcntl.h>
#include <linux/magic.h>
#include <linux/mman.h>
#include <linux/personality.h>

#include "bpf/events.h"
#include "bpf/privilege.h"
#include "bpf/rules.h"
#include "sdk/abi/hook_calls.h"

#define NR_PKEY_MPROTECT 329
/* No 64-bit call has this number. */
#define NR_PKEY_MPROTECT_32 380
#define CONTENT_SEALS (F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW)

/* A request for executable memory. */
struct request {
    const struct file *file; /* NULL if anonymous. */
    __u64 address;
    bool writable;
    bool matches_file; /* Private, and no page of it was ever written. */
};

static __always_inline bool is_sealed(const struct inode *inode)
{
    const struct shmem_inode_info *info =
        (const void *)inode - bpf_core_field_offset(struct shmem_inode_info, vfs_inode);

    return BPF_CORE_READ(inode, i_sb, s_magic) == TMPFS_MAGIC &&
           (BPF_CORE_READ(info, seals) & CONTENT_SEALS) == CONTENT_SEALS;
}

/* True if only root could change the bytes after the monitor has inspected them. */
static __always_inline bool is_stable(const struct file *file)
{
    const struct inode *inode = BPF_CORE_READ(file, f_inode);

    return (BPF_CORE_READ(inode, i_mode) & S_IFMT) == S_IFREG &&
           (is_roots_file(inode) || is_sealed(inode));
}

static __always_inline void note_view(struct kw_standing *standing, const struct file *file)
{
    const bool stable = is_stable(file);

    keyed(standing)->viewed_filesystem = stable ? (__u64)BPF_CORE_READ(file, f_inode, i_sb) : 0;
    keyed(standing)->viewed_inode = stable ? BPF_CORE_READ(file, f_inode, i_ino) : 0;
}

/* Another thread can swap a descriptor between the monitor's inspection and its mapping. */
static __always_inline bool was_inspected(const struct kw_standing *standing,
                                          const struct file *file)
{
    return !keyed(standing)->guards.zone_size || !keyed(standing)->ever_threaded ||
           (keyed(standing)->viewed_filesystem == (__u64)BPF_CORE_READ(file, f_inode, i_sb) &&
            keyed(standing)->viewed_inode == BPF_CORE_READ(file, f_inode, i_ino));
}

static __always_inline int judge(struct kw_standing *standing, const struct request *request)
{
    const struct file *file = request->file;
    struct violation what = {.error = EACCES, .address = request->address};

    if (standing->grant_flags & KW_GRANT_WRITABLE_CODE)
        return 0;
    if (!request->writable && file && request->matches_file && in_monitor(standing) &&
        is_stable(file) && was_inspected(standing, file))
        return 0;

    what.cause = request->writable ? KW_CAUSE_WRITABLE_CODE : KW_CAUSE_UNVETTED_CODE;
    what.detail = "anonymous memory";
    if (file)
        what.detail = BPF_CORE_READ(file, f_path.dentry, d_name.name);
    return refuse(standing, what);
}

/*
 * "ld.so PROGRAM" runs a program without executing it. The mapping can't be denied, because ldd
 * makes the same one. So note it, and stop the loader when it relocates, which ldd doesn't do.
 */
static __always_inline int note_stray(struct task_struct *task, struct file *file)
{
    const struct kw_hook_rule *rule;
    struct kw_rule_key key = {};
    struct kw_task *record;
    struct scope scope;

    if (!find_scope(&scope, &key))
        return 0;
    name_after_file(&key, file);
    rule = find_program(scope.programs, &key, scope.number);
    if (!rule)
        return 0;
    record = make_record(task);
    if (!record)
        return -ENOMEM;
    record->now = standing_from(rule, KW_STAGE_STRAY, KW_ORIGIN_PROGRAM);
    return 0;
}

/* Sealed pages at the zone's ends stop a request that only reaches into it. */
static __always_inline bool trespasses(const struct kw_standing *standing, __u64 address)
{
    return address - keyed(standing)->guards.zone_start < keyed(standing)->guards.zone_size &&
           !in_monitor(standing);
}

static __always_inline bool applies_our_key(const struct kw_standing *standing)
{
    const struct pt_regs *registers = (const struct pt_regs *)bpf_task_pt_regs(current_task());
    const __u32 number = registers->orig_ax;
    const __u32 pkey =
        number == NR_PKEY_MPROTECT_32 ? BPF_CORE_READ(registers, si) : registers->r10;

    return (number == NR_PKEY_MPROTECT || number == NR_PKEY_MPROTECT_32) && pkey < 16 &&
           (keyed(standing)->guards.rights >> 2 * pkey & 1) && !in_monitor(standing);
}

/* Only glibc's maps the monitor before it runs anything of the program's. */
static __always_inline bool is_other_loader(struct task_struct *task, struct file *file)
{
    const char *name = (const char *)BPF_CORE_READ(file, f_path.dentry, d_name.name);
    const long length = sizeof("ld-linux-x86-64.so.2") - 1;

    return BPF_CORE_READ(file, f_inode) != BPF_CORE_READ(task, mm, exe_file, f_inode) &&
           !ENDS_WITH(name, length, "nux-x86-64.so.2");
}

/* Also sees shmat. "prot" includes what READ_IMPLIES_EXEC adds. */
HOOK("lsm/mmap_file", kw_mmap, struct file *file, unsigned long asked, unsigned long prot,
     unsigned long flags)
{
    struct task_struct *task = current_task();
    struct kw_standing *standing = standing_of(task);
    struct request request = {
        .writable = prot & PROT_WRITE,
        .matches_file = (flags & MAP_TYPE) == MAP_PRIVATE,
    };

    if (!standing)
        return (prot & PROT_EXEC) && in_executable(task) && is_given(file) ? note_stray(task, file)
                                                                           : 0;

    if (standing->stage == KW_STAGE_STARTING) {
        if ((prot & PROT_EXEC) && request.writable)
            standing->writable_code = true;
        if (standing->origin == KW_ORIGIN_HELPER && is_given(file) && is_other_loader(task, file))
            release(standing);
        return 0;
    }
    if (standing->stage == KW_STAGE_PENDING && standing->origin == KW_ORIGIN_HELPER &&
        (is_given(file) ? !is_monitor(file) : prot & PROT_EXEC) && release(standing))
        return 0;
    if (!is_given(file))
        return prot & PROT_EXEC ? judge(standing, &request) : 0;
    request.file = file;
    if (standing->stage == KW_STAGE_PENDING) {
        if (!is_monitor(file))
            return deny(standing, KW_CAUSE_NO_MONITOR, "started without the monitor");
        if (!request.writable)
            return 0;
    }
    if ((flags & KW_MAP_VIEW) && in_monitor(standing))
        note_view(standing, file);
    return prot & PROT_EXEC ? judge(standing, &request) : 0;
}

/* Also sees pkey_mprotect. */
HOOK("lsm/file_mprotect", kw_mprotect, struct vm_area_struct *vma, unsigned long asked,
     unsigned long prot)
{
    struct kw_task *record = record_of(current_task());
    struct request request;

    if (!record || record->now.stage == KW_STAGE_UNMATCHED)
        return 0;
    /* ld.so closes libc's RELRO segment before it runs anything of the program's. */
    if (record->now.stage == KW_STAGE_STRAY)
        return prot == PROT_READ ? deny(&record->now, KW_CAUSE_NO_MONITOR, "run through ld.so") : 0;
    if (trespasses(&record->now, vma->vm_start) || applies_our_key(&record->now))
        return deny(&record->now, KW_CAUSE_KERNEL_ROUTE, "a change to Keywall's pages or keys");
    if (!(prot & PROT_EXEC) || record->now.stage == KW_STAGE_STARTING)
        return 0;
    /* With keys, that could hide code from the monitor's check of its neighbours. */
    if ((vma->vm_flags & VM_EXEC) && !(prot & PROT_WRITE) && !record->keyed.guards.rights)
        return 0;

    request = (struct request){
        .file = BPF_CORE_READ(vma, vm_file),
        .address = vma->vm_start,
        .writable = prot & PROT_WRITE,
        .matches_file = !(vma->vm_flags & VM_MAYSHARE) && !vma->anon_vma,
    };
    return judge(&record->now, &request);
}

/*
 * Sees where each mmap, mremap, shmat and brk will land. Under READ_IMPLIES_EXEC, brk makes
 * writable code, and this is the only hook on its way.
 */
HOOK("lsm/mmap_addr", kw_implied_exec, unsigned long address)
{
    struct task_struct *task = current_task();
    const struct request request = {.address = address, .writable = true};
    struct kw_standing *standing;

    standing = standing_of(task);
    if (!standing || standing->stage == KW_STAGE_STARTING)
        return 0;
    if (trespasses(standing, address))
        return deny(standing, KW_CAUSE_KERNEL_ROUTE, "a mapping in Keywall's addresses");
    return task->personality & READ_IMPLIES_EXEC ? judge(standing, &request) : 0;
}
