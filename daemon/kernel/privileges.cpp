// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/privileges.h"

#include <algorithm>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <kw_privileges.skel.h>

#include "daemon/base/files.h"
#include "daemon/kernel/private_paths.h"

namespace keywall {
namespace {

constexpr const char *links_name = "privilege-links";

Result<> publish(int slots, const PathMarks &marks)
{
    const std::uint32_t slot = 0;
    if (marks.empty()) {
        if (bpf_map_delete_elem(slots, &slot) != 0 && errno != ENOENT)
            return fail_errno("can't drop the private files");
        return {};
    }
    const Fd set(bpf_map_create(BPF_MAP_TYPE_HASH, "kw_path_set", sizeof(std::uint64_t),
                                sizeof(std::uint32_t), marks.size(), nullptr));
    const int descriptor = set.get();
    const auto add = [&](const auto &mark) {
        return bpf_map_update_elem(descriptor, &mark.first, &mark.second, BPF_ANY) == 0;
    };
    if (!set || !std::all_of(marks.begin(), marks.end(), add) ||
        bpf_map_update_elem(slots, &slot, &descriptor, BPF_ANY) != 0)
        return fail_errno("can't give the kernel the private files");
    return {};
}

} // namespace

Result<> PrivilegeHooks::attach(const HookPins &pins)
{
    const std::shared_ptr<kw_privileges> skeleton(kw_privileges__open(), kw_privileges__destroy);
    if (!skeleton)
        return fail_errno("can't open the hooks of private-files and allow-syscalls");
    if (auto shared = pins.share_maps(*skeleton->skeleton); !shared)
        return shared;
    if (kw_privileges__load(skeleton.get()) != 0 || kw_privileges__attach(skeleton.get()) != 0)
        return fail_errno("can't attach the hooks of private-files and allow-syscalls");
    if (auto published = pins.publish_links(*skeleton->skeleton, links_name); !published)
        return published;
    skeleton_ = skeleton;
    return {};
}

Result<> PrivilegeHooks::apply(const HookPins &pins, const std::vector<HookPolicy> &policies)
{
    const bool wanted = std::any_of(policies.begin(), policies.end(), [](const HookPolicy &policy) {
        return policy.denies_syscalls || !policy.private_files.empty();
    });
    if (!wanted && !pins.has_links(links_name))
        return {};
    const auto marks = read_file("/proc/self/mountinfo", 64 << 20).and_then([&](const auto &text) {
        return mark_private_paths(policies, text);
    });
    if (!marks)
        return fail(marks.error());
    if (auto attached = skeleton_ ? Result<>() : attach(pins); !attached)
        return attached;
    return publish(bpf_map__fd(skeleton_->maps.kw_private), *marks);
}

} // namespace keywall
