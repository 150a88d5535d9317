/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The few kernel types and constants that the hooks use. libbpf finds each field by name in the
 * running kernel's BTF, so order and omissions don't matter, and the build needs no kernel.
 */
#ifndef KEYWALL_BPF_KERNEL_H
#define KEYWALL_BPF_KERNEL_H

#include <stdbool.h>

#include <linux/bpf.h>
#include <linux/errno.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

/* Not in the uapi headers, or not usable from them without libc. */
#define SIGKILL 9
#define S_IFMT 0170000
#define S_IFREG 0100000
#define S_ISUID 04000
#define S_ISGID 02000
#define S_IWGRP 00020
#define S_IXGRP 00010
#define S_IWOTH 00002
#define FMODE_READ 1
#define VM_EXEC 0x04
#define VM_MAYSHARE 0x80
#define PTRACE_MODE_ATTACH 0x02
#define PTRACE_MODE_NOAUDIT 0x04
#define PTRACE_MODE_REALCREDS 0x10
#define LSM_UNSAFE_PTRACE 2

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
    __u32 val;
} kuid_t;

typedef struct {
    int counter;
} atomic_t;

/* Its members differ between kernels, but it is always 64 bits with one for each capability. */
typedef struct {
    __u64 val;
} kernel_cap_t;

struct uid_gid_extent {
    __u32 first;
    __u32 lower_first;
};

struct uid_gid_map {
    __u32 nr_extents;
    struct uid_gid_extent extent[5];
    struct uid_gid_extent *forward;
};

struct user_namespace {
    struct uid_gid_map uid_map;
    int level;
    kuid_t owner;
};

struct cred {
    kuid_t uid;
    kuid_t euid;
    kuid_t suid;
    struct user_namespace *user_ns;
    kernel_cap_t cap_inheritable;
    kernel_cap_t cap_permitted;
    kernel_cap_t cap_effective;
};

struct super_block {
    unsigned long s_magic;
    __u32 s_dev;
};

struct hlist_head {
    struct hlist_node *first;
};

struct inode {
    unsigned short i_mode;
    kuid_t i_uid;
    unsigned int i_nlink;
    unsigned long i_ino;
    struct super_block *i_sb;
    struct hlist_head i_dentry;
};

struct shmem_inode_info {
    unsigned int seals;
    struct inode vfs_inode;
};

struct qstr {
    const unsigned char *name;
};

struct dentry {
    struct qstr d_name;
    struct dentry *d_parent;
    struct inode *d_inode;
    struct super_block *d_sb;
    union {
        struct hlist_node {
            struct hlist_node *next;
        } d_alias;
    } d_u;
};

/* Linux 7 has dropped the union's name. */
struct dentry___flat {
    struct hlist_node d_alias;
};

struct mnt_idmap;

struct vfsmount {
    int mnt_flags;
};

struct mnt_namespace {
    struct user_namespace *user_ns;
};

struct mount {
    struct vfsmount mnt;
    struct mnt_namespace *mnt_ns;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    struct inode *f_inode;
    unsigned int f_mode;
    const struct cred *f_cred;
};

struct vm_area_struct {
    unsigned long vm_start;
    unsigned long vm_flags;
    struct file *vm_file;
    struct anon_vma *anon_vma;
};

struct madvise_behavior {
    int behavior;
    struct vm_area_struct *vma;
};

struct mm_struct {
    unsigned long start_code;
    unsigned long end_code;
    unsigned long arg_start;
    unsigned long env_end;
    struct file *exe_file;
};

struct linux_binprm {
    struct vm_area_struct *vma;
    unsigned int secureexec : 1;
    struct file *file;
    struct cred *cred;
    int unsafe;
    const char *filename;
    const char *interp;
    char buf[256];
};

struct kernfs_node {
    const char *name;
};

struct cgroup {
    int level;
    struct kernfs_node *kn;
    struct cgroup *ancestors[0];
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

struct signal_struct {
    atomic_t live;
};

struct seccomp {
    int mode;
    struct seccomp_filter *filter;
};

struct fs_struct {
    struct path root;
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    atomic_t count;
    struct fdtable *fdt;
};

struct pid_namespace {
    struct task_struct *child_reaper;
};

struct upid {
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct task_struct {
    struct fs_struct *fs;
    struct files_struct *files;
    struct {
        unsigned long sig[1];
    } blocked;
    struct pid *thread_pid;
    struct seccomp seccomp;
    int pid;
    int tgid;
    unsigned int personality;
    struct mm_struct *mm;
    struct task_struct *group_leader;
    struct signal_struct *signal;
    const struct cred *real_cred;
    const struct cred *ptracer_cred;
    struct css_set *cgroups;
    struct bpf_local_storage *bpf_storage;
};

struct sigaction {
    void *sa_handler;
    unsigned long sa_flags;
    void *sa_restorer;
    struct {
        unsigned long sig[1];
    } sa_mask;
};

struct k_sigaction {
    struct sigaction sa;
};

struct pt_regs {
    unsigned long di;
    unsigned long si;
    unsigned long r10;
    unsigned long orig_ax;
    unsigned long ip;
};

struct kprobe {
    void *addr;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

#pragma clang attribute pop

#endif
