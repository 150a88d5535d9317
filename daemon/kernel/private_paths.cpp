// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/private_paths.h"

#include <algorithm>
#include <filesystem>
#include <functional>

#include "bpf/private_keys.h"
#include "daemon/base/text.h"
#include "daemon/kernel/hooks_rules.h"
#include "daemon/kernel/mounts.h"

namespace keywall {
namespace {

static_assert(KW_PATH_FACTOR * KW_PATH_FACTOR_INVERSE == 1);

std::uint64_t key_of_name(std::string_view name)
{
    kw_name_words words = {};
    name.copy(reinterpret_cast<char *>(words.words), sizeof(words) - 1);
    return kw_name_key(&words);
}

bool audits(const HookPolicy &policy)
{
    return (policy.grant_flags & KW_GRANT_AUDIT) != 0;
}

// One domain's claim to a path.
struct Claim {
    const HookPolicy &policy;
    std::string_view domain;
    const HookKey *key = nullptr; // If the path is a TLS key's.
};

// Enforcing policies come first. What one of them covers, no audit may loosen.
class Marker {
public:
    explicit Marker(std::string_view mountinfo) : mounts_(parse_mounts(mountinfo)) {}

    Result<> add(const std::string &given, const Claim &claim)
    {
        std::error_code error;
        const std::string path = (std::filesystem::weakly_canonical(given, error) / "").string();
        if (error || path == "/")
            return fail("policy {}: can't make {} private: {}", quote(claim.policy.name), given,
                        error ? error.message() : "it is the root directory");
        // The kernel stacks no more than two overlays.
        std::vector<std::string> paths{path};
        for (int depth = 0; depth <= 2; depth++) {
            std::vector<std::string> below;
            for (const std::string &each : paths)
                mark_on_each_mount(each, claim, below);
            paths = std::move(below);
        }
        return {};
    }

    void add(const std::vector<Mount> &mounts, const std::string &path, const Claim &claim)
    {
        if (const Mount *mount = mount_at(mounts, path))
            mark_on(*mount, path + "/", claim);
    }

    PrivatePaths result;

private:
    [[nodiscard]] bool is_enforced(std::uint64_t key) const
    {
        const auto found = result.marks.find(key);
        return found != result.marks.end() &&
               (found->second & (KW_PATH_PRIVATE | KW_PATH_AUDITED)) == KW_PATH_PRIVATE;
    }

    // Returns the path within the mount's file system.
    std::string mark_on(const Mount &mount, const std::string &path, const Claim &claim)
    {
        std::string within = mount.root + "/" + path.substr(mount.place.size());
        mark_path(mount.device, within, claim);
        if (claim.key != nullptr && claim.key->has_hard_links)
            mark(kw_inode_key(mount.device, claim.key->inode), claim);
        return within;
    }

    // Every mount that could hold the path, so that which of them is on top doesn't matter.
    void mark_on_each_mount(const std::string &path, const Claim &claim,
                            std::vector<std::string> &below)
    {
        for (const Mount &mount : mounts_) {
            if (!path.starts_with(mount.place))
                continue;
            const std::string within = mark_on(mount, path, claim);
            const std::vector<std::string> layers = find_layers(mount);
            if (layers.size() != mount.layers.size())
                result.warnings.insert(fmt::format(
                    "can't find the layers of the overlay at {}, so its private files stay open "
                    "there; mount it with absolute paths",
                    mount.place));
            for (const std::string &layer : layers) {
                if (!layer.empty())
                    below.push_back(std::filesystem::path(layer + within).lexically_normal());
            }
        }
    }

    void mark_path(std::uint32_t device, std::string_view path, const Claim &claim)
    {
        std::uint64_t key = kw_root_key(device);
        std::uint64_t leaf = 0;
        for (const std::string_view name : split(path, "/")) {
            if (name.empty())
                continue;
            if (!audits(claim.policy))
                result.marks[key] |= KW_PATH_ANCESTOR;
            else if (is_enforced(key))
                return;
            leaf = key_of_name(name);
            key = key * KW_PATH_FACTOR + leaf;
        }
        result.marks[kw_leaf_key(leaf)] |= KW_PATH_TLS_KEY;
        mark(key, claim);
    }

    void mark(std::uint64_t key, const Claim &claim)
    {
        PathMarks &marks = result.marks;
        const HookPolicy &policy = claim.policy;
        if (!is_enforced(key)) {
            marks[key] |= KW_PATH_PRIVATE | (audits(policy) ? KW_PATH_AUDITED : 0);
            marks[kw_grant_key(key, 0)] = static_cast<std::uint32_t>(policy.grant_id);
            marks[kw_grant_key(key, 1)] = static_cast<std::uint32_t>(policy.grant_id >> 32);
        }
        marks[key] |= claim.key != nullptr ? KW_PATH_TLS_KEY : KW_PATH_CLOSED;
        marks[kw_owner_key(key, policy_id(policy.name), key_of_name(claim.domain))] |=
            KW_PATH_OWNER;
        if (claim.key == nullptr)
            return;
        marks[kw_policy_key(key, policy_id(policy.name))] |= KW_PATH_OWNER;
        marks[kw_hint_key(claim.key->inode)] |= KW_PATH_TLS_KEY;
        result.key_names[key].emplace(policy.name, claim.key->name);
    }

    std::vector<Mount> mounts_;
};

} // namespace

Result<PrivatePaths> mark_private_paths(const std::vector<HookPolicy> &policies,
                                        std::string_view mountinfo)
{
    Marker marker(mountinfo);
    std::vector<std::reference_wrapper<const HookPolicy>> ordered(policies.begin(), policies.end());
    std::partition(ordered.begin(), ordered.end(), std::not_fn(audits));
    Result<> added;
    for (const HookPolicy &policy : ordered) {
        for (const auto &[path, domain] : policy.private_files)
            added = added ? marker.add(path, {policy, domain}) : added;
        for (const HookKey &key : policy.keys)
            added = added ? marker.add(key.path, {policy, key.domain, &key}) : added;
    }
    return added.map([&] { return std::move(marker.result); });
}

// An audit marks nothing, so that no container can loosen what the host or another enforces.
PrivatePaths mark_private_paths(const std::vector<const HookContainer *> &containers)
{
    Marker marker("");
    for (const HookContainer *container : containers) {
        const HookPolicy &policy = container->policy;
        if (audits(policy))
            continue;
        for (const auto &[path, domain] : policy.private_files)
            marker.add(container->mounts, path, {policy, domain});
        for (const HookKey &key : policy.keys)
            marker.add(container->mounts, key.path, {policy, key.domain, &key});
    }
    return std::move(marker.result);
}

} // namespace keywall
