// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/privileges.h"

#include <algorithm>
#include <map>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "bpf/private_keys.h"
#include "bpf/trial.h"

#include <kw_notice.skel.h>
#include <kw_private_files.skel.h>
#include <kw_syscall_classes.skel.h>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/kernel/hooks_rules.h"
#include "daemon/kernel/hooks_targets.h"
#include "daemon/kernel/privileges_trial.h"

namespace keywall {
namespace {

std::string links_of(std::string_view key)
{
    return fmt::format("{}-links", key);
}

// A target may have a hook for each form that it takes in some kernel. One of them must fit.
Result<> choose_hooks(const bpf_object &object)
{
    const auto kernel = KernelTypes::load();
    if (!kernel)
        return fail(kernel.error());
    std::map<std::string_view, Result<>> targets;
    bpf_program *hook = nullptr;
    bpf_object__for_each_program (hook, &object) {
        const Result<> fits = kernel->check(object, *hook);
        const bool optional = !bpf_program__autoload(hook);
        if (optional && !fits && fits.error().code == ENOENT)
            continue;
        bpf_program__set_autoload(hook, fits.has_value());
        if (Result<> &best = targets.emplace(target_of(*hook), fits).first->second; fits)
            best = fits;
    }
    for (const auto &[target, fits] : targets) {
        if (!fits)
            return fits;
    }
    return {};
}

// Does nothing if this daemon has attached them already.
template <typename Skeleton>
Result<> attach(std::shared_ptr<Skeleton> &attached, const HookPins &pins, std::string_view key)
{
    if (attached)
        return {};
    const std::shared_ptr<Skeleton> skeleton(Skeleton::open(), Skeleton::destroy);
    if (!skeleton)
        return fail_errno("can't open the hooks of {}", key);
    if (const auto chosen = choose_hooks(*skeleton->obj); !chosen)
        return fail(chosen.error(), "can't enforce {}", key);
    if (auto shared = pins.share_maps(*skeleton->skeleton); !shared)
        return shared;
    if (Skeleton::load(skeleton.get()) != 0 || Skeleton::attach(skeleton.get()) != 0)
        return fail_errno("can't attach the hooks of {}", key);
    if (const auto fired = see_each_hook_fire(*skeleton->obj); !fired)
        return fail(fired.error(), "can't enforce {}", key);
    return pins.publish_links(*skeleton->skeleton, links_of(key)).map([&] { attached = skeleton; });
}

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

Result<> PrivilegeHooks::apply_files(const HookPins &pins, const std::vector<HookPolicy> &policies)
{
    constexpr std::string_view key = "private-files";
    const auto wants = [](const HookPolicy &policy) {
        return !policy.private_files.empty() || !policy.keys.empty();
    };
    if (std::none_of(policies.begin(), policies.end(), wants) && !pins.has_links(links_of(key)))
        return {};
    const auto marks = read_file("/proc/self/mountinfo", 64 << 20).and_then([&](const auto &text) {
        return mark_private_paths(policies, text);
    });
    if (!marks)
        return fail(marks.error());
    warnings_.insert(warnings_.end(), marks->warnings.begin(), marks->warnings.end());
    return attach(files_, pins, key)
        .and_then([&] { return publish(bpf_map__fd(files_->maps.kw_private), marks->marks); })
        .map([&] {
            const std::scoped_lock lock(mutex_);
            published_ = files_;
            key_names_ = marks->key_names;
        });
}

std::vector<KeyRead> PrivilegeHooks::key_reads() const
{
    const std::scoped_lock lock(mutex_);
    std::vector<KeyRead> reads;
    if (!published_ || key_names_.empty())
        return reads;
    for (const bpf_map *map : {published_->maps.kw_exposures, published_->maps.kw_other_reads}) {
        std::vector<kw_key_reader> readers(bpf_map__max_entries(map));
        std::vector<kw_key_read> latest(readers.size());
        auto count = static_cast<std::uint32_t>(readers.size());
        std::uint32_t position = 0;
        if (bpf_map_lookup_batch(bpf_map__fd(map), nullptr, &position, readers.data(),
                                 latest.data(), &count, nullptr) != 0 &&
            errno != ENOENT)
            count = 0;
        for (std::uint32_t i = 0; i < count; i++) {
            const auto names = key_names_.find(readers[i].path);
            if (names == key_names_.end())
                continue;
            for (const auto &[policy, name] : names->second)
                reads.push_back({name, policy,
                                 readers[i].policy_id == policy_id(policy) ? policy : "",
                                 field_text(readers[i].program), static_cast<pid_t>(latest[i].pid),
                                 static_cast<uid_t>(readers[i].uid),
                                 static_cast<std::int64_t>(latest[i].boot_nanos)});
        }
    }
    return reads;
}

// Only a program that matches in every unit can be started from a shell.
void PrivilegeHooks::apply_notice(const HookPins &pins, const std::vector<HookPolicy> &policies)
{
    constexpr std::string_view key = "notice";
    const auto wants = [](const HookPolicy &policy) { return policy.units.empty(); };
    if ((std::none_of(policies.begin(), policies.end(), wants) && !pins.has_links(links_of(key))) ||
        std::exchange(has_tried_notice_, true))
        return;
    if (const auto attached = attach(notice_, pins, key); !attached)
        warnings_.push_back(
            attached.error().message +
            "; a matching program that starts without the monitor is still refused, "
            "but only its event says why");
}

Result<> PrivilegeHooks::apply_syscalls(const HookPins &pins,
                                        const std::vector<HookPolicy> &policies)
{
    constexpr std::string_view key = "allow-syscalls";
    const auto wants = [](const HookPolicy &policy) { return policy.denies_syscalls; };
    if (std::none_of(policies.begin(), policies.end(), wants) && !pins.has_links(links_of(key)))
        return {};
    return attach(syscalls_, pins, key);
}

// The files come last, so that a failure leaves the old set of them in force.
Result<> PrivilegeHooks::apply(const HookPins &pins, const std::vector<HookPolicy> &policies)
{
    warnings_.clear();
    apply_notice(pins, policies);
    return apply_syscalls(pins, policies).and_then([&] { return apply_files(pins, policies); });
}

} // namespace keywall
