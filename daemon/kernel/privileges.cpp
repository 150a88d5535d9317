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
Result<> choose_hooks(const bpf_object &object, bool judges_use)
{
    const auto kernel = KernelTypes::load();
    if (!kernel)
        return fail(kernel.error());
    std::map<std::string_view, Result<>> targets;
    bpf_program *hook = nullptr;
    bpf_object__for_each_program (hook, &object) {
        if (!judges_use && std::string_view(bpf_program__name(hook)).starts_with("kw_use_")) {
            bpf_program__set_autoload(hook, false);
            continue;
        }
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

// They replace those that are pinned under the key.
template <typename Skeleton>
Result<> attach(std::shared_ptr<Skeleton> &attached, const HookPins &pins, std::string_view key,
                bool judges_use = true)
{
    const std::shared_ptr<Skeleton> skeleton(Skeleton::open(), Skeleton::destroy);
    if (!skeleton)
        return fail_errno("can't open the hooks of {}", key);
    if constexpr (std::is_same_v<Skeleton, kw_private_files>)
        skeleton->rodata->judges_use = judges_use;
    if (const auto chosen = choose_hooks(*skeleton->obj, judges_use); !chosen)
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
        return !policy.private_files.empty() || !policy.keys.empty() || policy.expects_keys;
    };
    if (std::none_of(policies.begin(), policies.end(), wants) && !pins.has_links(links_of(key)))
        return {};
    const auto marks = read_file("/proc/self/mountinfo", 64 << 20).and_then([&](const auto &text) {
        return mark_private_paths(policies, text);
    });
    if (!marks)
        return fail(marks.error());
    warnings_.insert(warnings_.end(), marks->warnings.begin(), marks->warnings.end());
    const auto shares_descriptors = [&](const HookPolicy &policy) {
        return wants(policy) && !policy.has_only_tls_files;
    };
    // An earlier release's TLS domains rely on those hooks too, and it had the second name for one.
    const bool judges_use = std::ranges::any_of(policies, shares_descriptors) ||
                            pins.has_links(links_of(key) + "/kw_use_transfer") ||
                            pins.has_links(links_of(key) + "/kw_own_transfer");
    const bool is_attached = files_ && files_->rodata->judges_use == judges_use;
    return (is_attached ? Result<>() : attach(files_, pins, key, judges_use))
        .and_then([&] {
            return open_inner_marks(std::ranges::any_of(policies, &HookPolicy::expects_keys));
        })
        .and_then([&] { return publish(bpf_map__fd(files_->maps.kw_private), marks->marks); })
        .map([&] {
            const std::scoped_lock lock(mutex_);
            published_ = files_;
            key_names_ = marks->key_names;
        });
}

// Putting a map in a slot waits for the kernel, so it is done once, and before a container starts.
Result<> PrivilegeHooks::open_inner_marks(bool is_needed)
{
    const int slots = bpf_map__fd(files_->maps.kw_inner_marks);
    const std::uint32_t slot = 0;
    std::uint32_t id = 0;
    const bool is_there = bpf_map_lookup_elem(slots, &slot, &id) == 0;
    if (inner_set_ || (!is_there && !is_needed))
        return {};
    bpf_map_create_opts options{};
    options.sz = sizeof options;
    options.map_flags = BPF_F_NO_PREALLOC;
    Fd set(is_there ? bpf_map_get_fd_by_id(id)
                    : bpf_map_create(BPF_MAP_TYPE_HASH, "kw_inner_set", sizeof(std::uint64_t),
                                     sizeof(std::uint32_t), KW_MAX_CONTAINER_MARKS, &options));
    const int descriptor = set.get();
    if (!set || (!is_there && bpf_map_update_elem(slots, &slot, &descriptor, BPF_ANY) != 0))
        return fail_errno("can't give the kernel a map for the containers' keys");
    inner_set_ = std::move(set);
    return {};
}

Result<> PrivilegeHooks::apply(const std::vector<const HookContainer *> &containers)
{
    PrivatePaths paths = mark_private_paths(containers);
    if (!inner_set_)
        return paths.marks.empty() ? Result<>()
                                   : fail("the hooks that guard keys are not attached");
    EditedMap::Entries entries;
    for (const auto &[key, marks] : paths.marks)
        entries[EditedMap::bytes_of(key)] = EditedMap::bytes_of(marks);
    return inner_marks_.become(inner_set_.get(), entries).map([&] {
        const std::scoped_lock lock(mutex_);
        KeyNames gone = std::exchange(inner_key_names_, std::move(paths.key_names));
        std::erase_if(gone, [&](const auto &key) {
            return inner_key_names_.contains(key.first) || key_names_.contains(key.first);
        });
        forget_readers(gone);
    });
}

// The kernel gives a container's device number to a later one, which must not inherit its past.
void PrivilegeHooks::forget_readers(const KeyNames &gone) const
{
    static_assert(offsetof(kw_key_user, path) == 0 && offsetof(kw_key_reader, path) == 0);
    if (gone.empty())
        return;
    const auto &maps = files_->maps;
    for (const bpf_map *map : {maps.kw_key_users, maps.kw_exposures, maps.kw_other_reads}) {
        for (const auto &[key, value] :
             entries_of(bpf_map__fd(map)).value_or(EditedMap::Entries())) {
            std::uint64_t path = 0;
            key.copy(reinterpret_cast<char *>(&path), sizeof path);
            if (gone.contains(path))
                bpf_map_delete_elem(bpf_map__fd(map), key.data());
        }
    }
}

std::vector<KeyRead> PrivilegeHooks::key_reads() const
{
    const std::scoped_lock lock(mutex_);
    std::vector<KeyRead> reads;
    KeyNames key_names = key_names_;
    for (const auto &[path, names] : inner_key_names_)
        key_names[path].insert(names.begin(), names.end());
    if (!published_ || key_names.empty())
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
            const auto names = key_names.find(readers[i].path);
            if (names == key_names.end())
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
    return syscalls_ ? Result<>() : attach(syscalls_, pins, key);
}

// The files come last, so that a failure leaves the old set of them in force.
Result<> PrivilegeHooks::apply(const HookPins &pins, const std::vector<HookPolicy> &policies)
{
    warnings_.clear();
    apply_notice(pins, policies);
    return apply_syscalls(pins, policies).and_then([&] { return apply_files(pins, policies); });
}

} // namespace keywall
