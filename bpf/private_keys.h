/* SPDX-License-Identifier: GPL-2.0 OR Apache-2.0 */
/*
 * The keys of the map of private files, shared with the daemon.
 *
 * A file is known by its file system's device and its path within that file system. No mount,
 * chroot or namespace changes those, and a file that replaces it inherits them. Two paths that
 * collide are both private, so a collision can only deny.
 */
#ifndef KEYWALL_BPF_PRIVATE_KEYS_H
#define KEYWALL_BPF_PRIVATE_KEYS_H

#include <linux/types.h>

/* A path's key is its parent's times this, plus its name's. The root's is made from the device. */
#define KW_PATH_FACTOR 0x9e3779b97f4a7c15ULL
#define KW_PATH_FACTOR_INVERSE 0xf1de83e19937733dULL

#define KW_MAX_CONTAINER_MARKS (1 << 18)

enum kw_path_mark {
    KW_PATH_PRIVATE = 1 << 0,
    KW_PATH_ANCESTOR = 1 << 1, /* Of a private path, which renaming it would change. */
    KW_PATH_OWNER = 1 << 2,    /* Under a key from kw_owner_key(). */
    KW_PATH_AUDITED = 1 << 3,  /* Private only to policies in audit mode. */
    KW_PATH_TLS_KEY = 1 << 4,
    KW_PATH_CLOSED = 1 << 5, /* A policy names it as a private file, so no group shares it. */
};

/* The first 63 bytes of a file's or a domain's name, padded with zeros. */
struct kw_name_words {
    __u64 words[8];
};

static inline __u64 kw_mix(__u64 hash, __u64 word)
{
    hash = (hash ^ word) * 0xff51afd7ed558ccdULL;
    return hash ^ hash >> 32;
}

/* Names that start with ".." are alike: Kubernetes renews a Secret in a new folder, named so. */
static inline __u64 kw_name_key(const struct kw_name_words *name)
{
    __u64 hash = 1;

    if ((name->words[0] & 0xffff) == ('.' << 8 | '.'))
        return hash;
    for (int i = 0; i < 8; i++)
        hash = kw_mix(hash, name->words[i]);
    return hash;
}

/* "device" is in the kernel's form: the major number, shifted by 20, and the minor. */
static inline __u64 kw_root_key(__u32 device)
{
    return kw_mix(2, device);
}

static inline __u64 kw_owner_key(__u64 path, __u64 policy_id, __u64 domain)
{
    return kw_mix(kw_mix(kw_mix(3, path), policy_id), domain);
}

/* Has KW_PATH_OWNER if any domain of the policy owns the path. */
static inline __u64 kw_policy_key(__u64 path, __u64 policy_id)
{
    return kw_mix(kw_mix(4, path), policy_id);
}

/* These two hold the halves of the id of an owner's grant, for events. */
static inline __u64 kw_grant_key(__u64 path, __u32 half)
{
    return kw_mix(kw_mix(5, path), half);
}

/* Has KW_PATH_TLS_KEY if a key has that inode number, on any device. It only saves walks. */
static inline __u64 kw_hint_key(__u64 inode)
{
    return kw_mix(6, inode);
}

/* Serves as the path's key for a TLS key that has hard links. */
static inline __u64 kw_inode_key(__u32 device, __u64 inode)
{
    return kw_mix(kw_mix(7, device), inode);
}

/* Has KW_PATH_TLS_KEY if a private path ends in that name. It only saves walks. */
static inline __u64 kw_leaf_key(__u64 name)
{
    return kw_mix(8, name);
}

/* A user as which a domain has opened a TLS key. */
struct kw_key_user {
    __u64 path;
    __u64 uid;
};

/* A program that has read a TLS key's real file. */
struct kw_key_reader {
    __u64 path;
    __u64 policy_id; /* Of its own service, if that lists the key; or else 0. */
    __u64 uid;
    char program[16];
};

struct kw_key_read {
    __u64 boot_nanos;
    __u64 pid;
};

#endif
