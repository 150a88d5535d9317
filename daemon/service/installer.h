// SPDX-License-Identifier: Apache-2.0
// Puts a directory's policies in force, all or nothing, and keeps the last good ones.
//
// At start, the first of these that is possible wins: the files; all but their kernel section, if
// keywall.ko isn't loaded; the last good set, less disabled policies, plus each good new file that
// overlaps none of it; an earlier daemon's policies, and this one exits; the good files alone. With
// no good file it exits.
//
// If the daemon is killed, programs match the old set or the new. The kernel section and the
// private files switch just before the matches, so they may be ahead until the next start. A full
// /run refuses a reload; a full /var only keeps the saved set older.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/service/hook_source.h"
#include "daemon/service/policy_reader.h"
#include "daemon/service/state.h"

namespace keywall::service {

constexpr const char *default_state_dir = "/var/lib/keywall";

// One thread at a time.
class Installer {
public:
    // With an empty "state_directory", the last good policies last only as long as the runtime one.
    Installer(State &state, std::string policy_directory, std::string state_directory,
              Serves serves);

    // Takes the files if it can, or else as much as is known to be good. Fails, and changes
    // nothing, if that would be nothing, or might be less than an earlier daemon left in force.
    // "hooks" is null where none run.
    Result<> start(HookSource *hooks);

    ReloadOutcome reload();

    // Makes the policies in force follow each of their paths that now leads elsewhere.
    void follow_paths();

private:
    // At start, a kernel section that can't be applied must not hold back the other policies.
    enum class Kernel { required, optional, unchanged };

    Result<> recover(Policies sound, std::vector<std::string> errors);
    [[nodiscard]] std::optional<Policies> read_last_good(std::vector<std::string> &errors) const;
    void set_aside_unmatchable(Policies &policies, std::vector<std::string> &errors) const;
    // On failure, nothing has changed and "policies" is still whole.
    Result<> install(Policies &policies, Standing standing, Kernel kernel);
    Result<> apply_kernel_section(const Policies &policies);
    [[nodiscard]] Result<> save(const std::string &snapshot) const;
    void sweep_grants();

    State &state_;
    std::string policy_directory_;
    std::string state_directory_;
    Serves serves_;
    HookSource *hooks_ = nullptr;
    bool has_started_ = false;
    // The latest failures to follow, so that a retry doesn't log them again.
    std::string follow_error_;
    std::string keys_error_;
};

} // namespace keywall::service
