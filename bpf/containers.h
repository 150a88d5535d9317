/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The containers that have a policy. Each is known by the id of its cgroup, which the kernel never
 * uses again. They come and go too often for a swap of whole maps, so the daemon edits these.
 */
#ifndef KEYWALL_BPF_CONTAINERS_H
#define KEYWALL_BPF_CONTAINERS_H

#include "bpf/state.h"

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, KW_MAX_CONTAINERS);
    __type(key, __u64);
    __type(value, __u8);
} kw_containers __weak SEC(".maps");

/* As a set in kw_rules, with the container's id in place of a unit's number. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, KW_MAX_CONTAINER_RULES);
    __uint(key_size, sizeof(struct kw_rule_key));
    __uint(value_size, sizeof(struct kw_hook_rule));
} kw_inner_rules __weak SEC(".maps");

/* The id of the current task's, or 0. Global, so that the verifier checks it once for each hook. */
__weak __noinline __u64 kw_container_id(void)
{
    for (int level = 1; level <= KW_MAX_CGROUP_LEVEL; level++) {
        const __u64 id = bpf_get_current_ancestor_cgroup_id(level);

        if (!id || bpf_map_lookup_elem(&kw_containers, &id))
            return id;
    }
    return 0;
}

#endif
