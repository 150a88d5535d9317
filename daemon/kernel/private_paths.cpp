// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/private_paths.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <functional>

#include "bpf/private_keys.h"
#include "daemon/base/text.h"
#include "daemon/kernel/hooks_rules.h"

namespace keywall {
namespace {

static_assert(KW_PATH_FACTOR * KW_PATH_FACTOR_INVERSE == 1);

struct Mount {
    std::uint32_t device; // stat() may give another, as on btrfs and overlayfs.
    std::string root;
    std::string place; // Ends in a slash.
};

std::uint32_t number_in(std::string_view text, int base)
{
    std::uint32_t number = 0;
    std::from_chars(text.begin(), text.end(), number, base);
    return number;
}

// The kernel writes white space and backslashes as \ooo.
std::string unescape(std::string_view text)
{
    std::string plain;
    for (size_t at = 0; at < text.size(); at += text[at] == '\\' ? 4 : 1)
        plain +=
            text[at] == '\\' ? static_cast<char>(number_in(text.substr(at + 1, 3), 8)) : text[at];
    return plain;
}

std::vector<Mount> parse_mounts(std::string_view mountinfo)
{
    std::vector<Mount> mounts;
    for (const std::string_view line : split(mountinfo, "\n")) {
        const auto fields = split(line, " ");
        if (fields.size() < 5)
            continue;
        const auto device = split(fields[2], ":");
        mounts.push_back({number_in(device.front(), 10) << 20 | number_in(device.back(), 10),
                          unescape(fields[3]),
                          unescape(fields[4]) + (fields[4] == "/" ? "" : "/")});
    }
    return mounts;
}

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

// Enforcing policies come first. What one of them covers, no audit may loosen.
void mark(PathMarks &marks, const Mount &mount, std::string_view rest, const HookPolicy &policy,
          std::string_view domain)
{
    const auto is_enforced = [&](std::uint64_t key) {
        const auto found = marks.find(key);
        return found != marks.end() &&
               (found->second & (KW_PATH_PRIVATE | KW_PATH_AUDITED)) == KW_PATH_PRIVATE;
    };
    const std::string path = mount.root + "/" + std::string(rest);
    std::uint64_t key = kw_root_key(mount.device);
    for (const std::string_view name : split(path, "/")) {
        if (name.empty())
            continue;
        if (!audits(policy))
            marks[key] |= KW_PATH_ANCESTOR;
        else if (is_enforced(key))
            return;
        key = key * KW_PATH_FACTOR + key_of_name(name);
    }
    if (!is_enforced(key))
        marks[key] |= KW_PATH_PRIVATE | (audits(policy) ? KW_PATH_AUDITED : 0);
    marks[kw_owner_key(key, policy_id(policy.name), key_of_name(domain))] |= KW_PATH_OWNER;
}

} // namespace

Result<PathMarks> mark_private_paths(const std::vector<HookPolicy> &policies,
                                     std::string_view mountinfo)
{
    const std::vector<Mount> mounts = parse_mounts(mountinfo);
    PathMarks marks;
    std::vector<std::reference_wrapper<const HookPolicy>> ordered(policies.begin(), policies.end());
    std::partition(ordered.begin(), ordered.end(), std::not_fn(audits));
    for (const HookPolicy &policy : ordered) {
        for (const auto &[given, domain] : policy.private_files) {
            std::error_code error;
            const std::string path =
                (std::filesystem::weakly_canonical(given, error) / "").string();
            if (error || path == "/")
                return fail("policy {}: can't make {} private: {}", quote(policy.name), given,
                            error ? error.message() : "it is the root directory");
            // Every mount that could hold the path, so that which of them is on top doesn't matter.
            for (const Mount &mount : mounts) {
                if (path.starts_with(mount.place))
                    mark(marks, mount, std::string_view(path).substr(mount.place.size()), policy,
                         domain);
            }
        }
    }
    return marks;
}

} // namespace keywall
