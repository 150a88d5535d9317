// SPDX-License-Identifier: Apache-2.0
// A container under a policy, and the record by which a later daemon takes it over.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/base/root.h"
#include "daemon/kernel/hooks.h"
#include "daemon/service/policies.h"
#include "daemon/service/runtime_calls.h"

namespace keywall::service {

struct Container : Newcomer {
    uint64_t cgroup_id = 0;
    // Both from before it ran, since its first process may change its own root.
    std::string root_id{};
    std::string mountinfo{};
    InstalledPolicy compiled{}; // Against its files.
    std::vector<HookKey> keys{};

    // The rest is not in the record.
    std::map<uint64_t, policy::Grant> grants{}; // Every one that it has had.
    std::string policy_error{};                 // Why it keeps an older form of its policy.
    std::string keys_error{};                   // Why a key is not private.

    [[nodiscard]] std::string directory() const;
    // Its policy's name for the hooks, which tells it from every other container's.
    [[nodiscard]] std::string hook_name() const;
    [[nodiscard]] bool exists() const;
    // Don't keep it: it holds the container's mounts. The code is ESRCH if it has stopped.
    [[nodiscard]] Result<Root> root() const;
};

using ContainerPointer = std::shared_ptr<const Container>;
using Containers = std::vector<ContainerPointer>;

// Fills in all that the kernel knows. Refuses one that shares its cgroup.
Result<Container> meet(const Newcomer &newcomer);

Result<> write_record(const Container &container);
Result<Container> decode_record(std::string_view bytes);
// With the grants in its folder. "folder" is a name in containers_directory.
Result<Container> read_record(const std::string &folder);
// The names of the folders, with a record or not.
std::vector<std::string> container_folders();

} // namespace keywall::service
