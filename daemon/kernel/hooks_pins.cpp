// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks_pins.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstdio>
#include <span>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "bpf/map_types.h"
#include "daemon/base/files.h"

namespace keywall {
namespace {

Result<Fd> lock_root(const std::string &root)
{
    Fd lock(::open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!lock)
        return fail_errno("can't open {}", root);
    if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
        return fail_errno("another keywalld holds the hooks in {}", root);
    return lock;
}

std::vector<std::string> versions_under(const std::string &root)
{
    return list_directory(root).value_or(std::vector<std::string>());
}

// The kernel detaches a link some time after its pin has gone, so the rules go first.
Result<> remove_version(const std::string &root, const std::string &version)
{
    const std::string directory = root + "/" + version;
    const std::uint32_t slot = 0;
    for (const char *name : {"/maps/kw_rules", "/maps/kw_private"}) {
        if (const Fd slots(bpf_obj_get((directory + name).c_str())); slots)
            bpf_map_delete_elem(slots.get(), &slot);
    }
    return remove_tree(directory);
}

} // namespace

Result<HookPins> HookPins::open(const std::string &root)
{
    const std::string mount = directory_name(root);
    struct statfs status = {};
    if (statfs(mount.c_str(), &status) != 0 || status.f_type != BPF_FS_MAGIC)
        return fail("{0} is not a BPF file system; mount it with: mount -t bpf bpf {0}", mount);

    const std::string directory = root + "/" KW_PIN_VERSION;
    for (const auto &path : {root, directory, directory + "/maps"}) {
        if (auto made = make_own_directory(path, 0700); !made)
            return fail(made.error());
    }
    return lock_root(root).map([&](Fd lock) { return HookPins(directory, std::move(lock)); });
}

bool HookPins::any_under(const std::string &root)
{
    const std::vector<std::string> versions = versions_under(root);
    return std::any_of(versions.begin(), versions.end(), [&](const std::string &version) {
        return access(fmt::format("{}/{}/links", root, version).c_str(), F_OK) == 0;
    });
}

Result<> HookPins::remove_all(const std::string &root)
{
    const auto lock = lock_root(root);
    if (!lock)
        return lock.error().code == ENOENT ? Result<>() : fail(lock.error());
    for (const std::string &version : versions_under(root)) {
        if (auto removed = remove_version(root, version); !removed)
            return removed;
    }
    return remove_tree(root);
}

Result<std::vector<std::string>> HookPins::remove_other_versions() const
{
    const std::string root = directory_name(directory_);
    std::vector<std::string> others = versions_under(root);
    std::erase(others, KW_PIN_VERSION);
    for (const std::string &version : others) {
        if (const auto removed = remove_version(root, version); !removed)
            return fail(removed.error());
    }
    return others;
}

Result<> HookPins::share_maps(const bpf_object_skeleton &skeleton) const
{
    // The size of an entry of skeleton.maps differs with the version of bpftool.
    bpf_map *map = nullptr;
    bpf_object__for_each_map (map, *skeleton.obj) {
        // Constants belong to one build of the programs.
        if (bpf_map__is_internal(map))
            continue;
        const std::string path = directory_ + "/maps/" + bpf_map__name(map);
        if (bpf_map__set_pin_path(map, path.c_str()) != 0)
            return fail_errno("can't use {}", path);
    }
    return {};
}

Result<> HookPins::publish_links(const bpf_object_skeleton &skeleton, const std::string &name,
                                 const NamedLinks &more) const
{
    const std::string links = directory_ + "/" + name;
    const std::string aside = directory_ + "/aside";
    if (auto made = remove_tree(aside).and_then([&] { return make_own_directory(aside, 0700); });
        !made)
        return made;

    std::map<std::string, bpf_link *> all;
    for (const auto &entry : std::span(skeleton.progs, skeleton.prog_cnt))
        all[entry.name] = *entry.link;
    for (const auto &[file, link] : more)
        all[file] = link.get();
    for (const auto &[file, link] : all) {
        const std::string path = fmt::format("{}/{}", aside, file);
        if (link && bpf_link__pin(link, path.c_str()) != 0)
            return fail_errno("can't pin {}", path);
    }
    const unsigned how = access(links.c_str(), F_OK) == 0 ? RENAME_EXCHANGE : 0;
    if (renameat2(AT_FDCWD, aside.c_str(), AT_FDCWD, links.c_str(), how) != 0)
        return fail_errno("can't replace {}", links);
    return remove_tree(aside);
}

bool HookPins::has_links(const std::string &name) const
{
    return access((directory_ + "/" + name).c_str(), F_OK) == 0;
}

} // namespace keywall
