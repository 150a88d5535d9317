// SPDX-License-Identifier: Apache-2.0
// Drives the BPF hooks. Their state lives in the kernel, pinned, and outlives this object.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/base/result.h"
#include "daemon/kernel/mounts.h"
#include "sdk/abi/report.h"

namespace keywall {

// The file of a TLS key, or of its passphrase.
struct HookKey {
    std::string name; // As the policy lists it.
    std::string path; // With no links.
    std::string domain;
    std::uint64_t inode = 0;
    bool has_hard_links = false;

    bool operator==(const HookKey &) const = default;
};

// A program's latest read of a key's real file. Any user chooses the names of its programs.
struct KeyRead {
    std::string key;
    std::string listed_by;
    std::string policy; // Of the reader's own service, if that lists the key.
    std::string program;
    pid_t pid = 0;
    uid_t uid = 0;
    std::int64_t boot_nanos = 0;
    std::int64_t unix_nanos = 0;
};

// Every program matches in every unit. A policy may take several of these, with one name and grant.
struct HookPolicy {
    std::string name; // Identifies the policy across reloads.
    std::uint64_t grant_id = 0;
    std::uint32_t grant_flags = 0; // enum kw_grant_flag
    // Absolute, with symlinks resolved. If empty, EVERY program executed in the units matches:
    // to match only the program of ExecStart, name it here.
    std::vector<std::string> programs;
    std::vector<std::string> units; // If empty, the programs match anywhere.
    // An absolute path, and the name of a domain that may use it and all below it.
    std::vector<std::pair<std::string, std::string>> private_files{};
    bool denies_syscalls = false; // Which ones, each process says when it enrols.
    // Paths that lead to the programs through links. An exec by one matches if nothing else does.
    std::vector<std::string> spellings{};
    std::vector<HookKey> keys{};
    bool expects_keys = false; // In containers. The hooks that they need are attached beforehand.
    bool has_only_tls_files = false; // No other kind of domain has a private file.
};

// Its policy has a name that no other container's has, no units, and paths in the container.
struct HookContainer {
    std::uint64_t cgroup = 0;
    HookPolicy policy;
    std::vector<Mount> mounts;
};

// A live process that matched a policy, or inherited its grant.
struct HookedProcess {
    pid_t pid = 0;
    uid_t uid = 0;
    std::uint64_t grant_id = 0;
    std::optional<kw_enrolment> enrolment; // The latest; none until the monitor enrols.
};

// The kernel vouches for pid, uid, the time and the event's header, but not for the rest.
struct HookEvent {
    pid_t pid = 0;
    uid_t uid = 0;
    std::int64_t unix_nanos = 0;
    kw_event event{};
};

class Hooks {
public:
    static constexpr const char *default_pin_root = "/sys/fs/bpf/keywall";

    // Attaches the hooks, tries each one, and only then drops those of an earlier daemon,
    // whose policies, processes and unread events carry over. Fails if that daemon still runs.
    static Result<std::unique_ptr<Hooks>> start(const std::string &pin_root = default_pin_root);

    Hooks(const Hooks &) = delete;
    Hooks &operator=(const Hooks &) = delete;
    ~Hooks(); // Leaves the hooks enforcing.

    // A sentence for each route that the hooks were not seen to close. Its guards count as open.
    [[nodiscard]] const std::vector<std::string> &failures() const;

    // Replaces the policies: each exec sees the old set or the new, and on failure the old stays.
    // Publish the grants first. "monitor" is the monitor's file, with symlinks resolved.
    Result<> apply(const std::vector<HookPolicy> &policies, const std::string &monitor);

    // After apply(): replaces the containers, also those of an earlier daemon. It touches only what
    // differs. After a failure, call it again with the old ones.
    Result<> apply(const std::vector<const HookContainer *> &containers,
                   const std::string &monitor);

    // After apply(): drops the hooks of releases whose state can't carry over, and names those.
    [[nodiscard]] Result<std::vector<std::string>> drop_other_versions() const;

    // Asks the kernel afresh. Safe to call from any thread.
    [[nodiscard]] Result<std::vector<HookedProcess>> processes() const;
    // The latest, if the process lives and is enrolled. Safe to call from any thread.
    [[nodiscard]] std::optional<kw_enrolment> enrolment_of(pid_t pid) const;

    // Of the keys that are in force. Safe to call from any thread.
    [[nodiscard]] std::vector<KeyRead> key_reads() const;
    // What the last apply() could not do, though the policies are in force.
    [[nodiscard]] const std::vector<std::string> &warnings() const;

    // Readable while events wait.
    [[nodiscard]] int event_fd() const;
    // Never blocks, and returns a bounded batch. One thread at a time.
    Result<std::vector<HookEvent>> take_events();
    // Events dropped on a full buffer since the hooks were first pinned. Safe from any thread.
    [[nodiscard]] std::uint64_t lost_events() const;

private:
    struct State;
    explicit Hooks(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
};

} // namespace keywall
