// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/container_keys.h"

#include <sys/stat.h>

#include <algorithm>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/service/key_tracker.h"
#include "sdk/abi/container.h"

namespace keywall::service {
namespace {

// All containers share the hooks' map. A key takes a mark for each folder above it, and a few more.
constexpr ptrdiff_t marks_for_a_key = 6;
constexpr ptrdiff_t most_marks = 2048;

class Finder {
public:
    Finder(const Root &root, const std::string &mountinfo, std::string domain)
        : root_(root), mounts_(parse_mounts(mountinfo)), domain_(std::move(domain))
    {
    }

    // The image chooses its links. One that could leave its mount could have any file closed that
    // the host lends the container.
    Result<> add(const std::string &name, const std::string &way)
    {
        const std::string path = root_.real_path(way).value_or("");
        const auto file = root_.open_file(path);
        struct stat status {};
        if (!file || ::fstat(file->get(), &status) != 0)
            return {};
        if (path.starts_with(KW_CONTAINER_DIRECTORY "/"))
            return fail("the key {} is one of Keywall's own files", name);
        if (mount_at(mounts_, path) != mount_at(mounts_, way)) {
            const std::string beside =
                root_.real_path(directory_name(way)).value_or("") + "/" + base_name(way);
            return fail(
                "a link leads from the key {0} to another mount; list {1} in tls-keys instead",
                name, mount_at(mounts_, beside) == mount_at(mounts_, path) ? beside : path);
        }
        marks_ += files.contains(path) ? 0 : std::ranges::count(path, '/') + marks_for_a_key;
        if (marks_ > most_marks)
            return fail("it has more keys than the limit of about 200, from {} on", name);
        files[path] = {name, path, domain_, status.st_ino, status.st_nlink > 1};
        return {};
    }

    std::map<std::string, HookKey> files; // By their paths.

private:
    const Root &root_;
    std::vector<Mount> mounts_;
    std::string domain_;
    ptrdiff_t marks_ = 0;
};

} // namespace

void find_keys(Container &container, const Root &root)
{
    container.keys_error.clear();
    const std::vector<HookKey> before = std::exchange(container.keys, {});
    const policy::GrantDomain *domain = policy::tls_domain_of(container.compiled.grant);
    if (domain == nullptr)
        return;
    Finder finder(root, container.mountinfo, field_text(domain->record.name));
    for (const HookKey &key : before)
        (void)finder.add(key.name, key.path);
    for (const std::string &pattern : key_patterns_of(*domain)) {
        const auto names = root.matching_files(pattern);
        if (!names)
            container.keys_error = names.error().message;
        for (const std::string &name : names.value_or(std::vector<std::string>())) {
            if (const auto added = finder.add(name, name); !added)
                container.keys_error = added.error().message;
        }
    }
    for (auto &[path, key] : finder.files)
        container.keys.push_back(std::move(key));
}

} // namespace keywall::service
