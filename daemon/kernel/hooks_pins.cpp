// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks_pins.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>

#include <cstdio>
#include <filesystem>
#include <span>

#include <bpf/libbpf.h>

#include "bpf/map_types.h"
#include "daemon/base/files.h"

namespace keywall {
namespace {

Result<> remove_tree(const std::string &path)
{
    std::error_code error;
    std::filesystem::remove_all(path, error);
    if (error)
        return fail("can't remove {}: {}", path, error.message());
    return {};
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
    Fd lock(::open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!lock)
        return fail_errno("can't open {}", root);
    if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
        return fail_errno("another keywalld holds the hooks in {}", root);
    return HookPins(directory, std::move(lock));
}

Result<> HookPins::share_maps(const bpf_object_skeleton &skeleton) const
{
    for (const auto &entry : std::span(skeleton.maps, skeleton.map_cnt)) {
        // Constants belong to one build of the programs.
        if (bpf_map__is_internal(*entry.map))
            continue;
        const std::string path = directory_ + "/maps/" + entry.name;
        if (bpf_map__set_pin_path(*entry.map, path.c_str()) != 0)
            return fail_errno("can't use {}", path);
    }
    return {};
}

Result<> HookPins::publish_links(const bpf_object_skeleton &skeleton, const std::string &name) const
{
    const std::string links = directory_ + "/" + name;
    const std::string aside = directory_ + "/aside";
    if (auto made = remove_tree(aside).and_then([&] { return make_own_directory(aside, 0700); });
        !made)
        return made;

    for (const auto &entry : std::span(skeleton.progs, skeleton.prog_cnt)) {
        const std::string path = aside + "/" + entry.name;
        if (*entry.link && bpf_link__pin(*entry.link, path.c_str()) != 0)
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
