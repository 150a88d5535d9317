/* SPDX-License-Identifier: GPL-2.0 */
/* What sets a TLS key apart from other private files: who may share it, and who has read it. */
#ifndef KEYWALL_BPF_KEY_READERS_H
#define KEYWALL_BPF_KEY_READERS_H

#include "bpf/private_keys.h"
#include "bpf/state.h"

#define S_IRGRP 00040
#define S_IROTH 00004

/* The users as which a domain has opened each key, and for which policy. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1 << 16);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, struct kw_key_user);
    __type(value, __u64);
} kw_key_users SEC(".maps");

/* Each program's latest read of each real file. In two maps, so that no exposure is crowded out. */
#define READS(name)                                                                                \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_LRU_HASH);                                                       \
        __uint(max_entries, 1024);                                                                 \
        __type(key, struct kw_key_reader);                                                         \
        __type(value, struct kw_key_read);                                                         \
    } name SEC(".maps")
READS(kw_exposures);
READS(kw_other_reads);

static __always_inline struct kw_key_user this_user(__u64 path)
{
    return (struct kw_key_user){path, (__u32)bpf_get_current_uid_gid()};
}

/* The admin has given the file to a group or an access list, as Debian gives a key to ssl-cert. */
static __always_inline bool is_shared(const struct inode *inode)
{
    return (BPF_CORE_READ(inode, i_mode) & (S_IRGRP | S_IROTH)) == S_IRGRP;
}

static __always_inline void note_user(__u64 path, __u64 policy_id)
{
    const struct kw_key_user user = this_user(path);

    if (user.uid)
        bpf_map_update_elem(&kw_key_users, &user, &policy_id, BPF_ANY);
}

/* "policy_id" is 0 unless the reader belongs to a service whose policy lists the key. */
static __always_inline void note_read(__u64 path, __u64 policy_id)
{
    struct kw_key_reader reader = {path, policy_id, this_user(path).uid, {}};
    const struct kw_key_read read = {bpf_ktime_get_boot_ns(), bpf_get_current_pid_tgid() >> 32};

    bpf_get_current_comm(reader.program, sizeof(reader.program));
    if (policy_id)
        bpf_map_update_elem(&kw_exposures, &reader, &read, BPF_ANY);
    else
        bpf_map_update_elem(&kw_other_reads, &reader, &read, BPF_ANY);
}

#endif
