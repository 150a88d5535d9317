// SPDX-License-Identifier: Apache-2.0
// The directory in the BPF file system that keeps the hooks and their maps alive.
//
// A new daemon reuses the maps, attaches its hooks, swaps its links in with one rename, and only
// then drops the old. Pins of a layout that it doesn't know, as after a downgrade, go once its own
// rules are in force; running processes then lose their guards.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/base/fd.h"
#include "daemon/base/result.h"

struct bpf_link;
struct bpf_object_skeleton;

namespace keywall {

using NamedLinks = std::map<std::string, std::shared_ptr<bpf_link>>;

// ROOT/VERSION/maps holds the state. ROOT/VERSION/links always holds one complete set of hooks,
// whenever the daemon dies.
class HookPins {
public:
    // Holds a lock for as long as the object lives.
    static Result<HookPins> open(const std::string &root);

    // Whether hooks of any version are pinned.
    static bool any_under(const std::string &root);
    // Detaches them all. No exec matches once this returns. Fails while a daemon holds them.
    static Result<> remove_all(const std::string &root);
    // Detaches the hooks of releases whose maps have another layout. Returns their versions.
    [[nodiscard]] Result<std::vector<std::string>> remove_other_versions() const;

    // Before loading: has libbpf reuse each pinned map, and pin those that are missing.
    [[nodiscard]] Result<> share_maps(const bpf_object_skeleton &skeleton) const;

    // Pins the attached links aside, swaps them in, and then drops the previous set.
    [[nodiscard]] Result<> publish_links(const bpf_object_skeleton &skeleton,
                                         const std::string &name,
                                         const NamedLinks &more = {}) const;
    [[nodiscard]] bool has_links(const std::string &name) const;

private:
    HookPins(std::string directory, Fd lock)
        : directory_(std::move(directory)), lock_(std::move(lock))
    {
    }

    std::string directory_;
    Fd lock_;
};

} // namespace keywall
