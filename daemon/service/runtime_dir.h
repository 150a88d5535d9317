// SPDX-License-Identifier: Apache-2.0
// A daemon's directory: its sockets, its grants, and the list of what they match.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "daemon/base/fd.h"
#include "daemon/service/policies.h"

namespace keywall::service {

constexpr const char *default_runtime_dir = "/run/keywall";

struct PublishedMatch {
    std::string program;
    std::string unit; // Empty for any.
    std::string policy;
    std::string grant_file;
};

class RuntimeDir {
public:
    explicit RuntimeDir(std::string path) : path_(std::move(path)) {}
    // The one that clients use: $KEYWALL_RUNTIME_DIR, or the system daemon's.
    static RuntimeDir from_environment();

    [[nodiscard]] const std::string &path() const { return path_; }
    // Only the daemon of this directory drives the hooks and the module.
    [[nodiscard]] bool is_default() const { return path_ == default_runtime_dir; }
    [[nodiscard]] std::string admin_socket() const { return path_ + "/admin.sock"; }
    [[nodiscard]] std::string sdk_socket() const { return path_ + "/sdk.sock"; }
    [[nodiscard]] std::string report_socket() const { return path_ + "/report.sock"; }
    [[nodiscard]] std::string matches_file() const { return path_ + "/matches"; }
    // The policies in force.
    [[nodiscard]] std::string snapshot_file() const { return path_ + "/last-good"; }
    [[nodiscard]] std::string grant_file(uint64_t id) const;

    // Makes the directory, and refuses if another daemon has it. Keep the descriptor open.
    [[nodiscard]] Result<Fd> claim() const;
    // With all that it holds.
    [[nodiscard]] Result<> remove() const;

    [[nodiscard]] Result<> publish_grant(const policy::Grant &grant) const;
    // An empty file for each, without which a unit's drop-in fails its start.
    [[nodiscard]] Result<> list_in_force(const Policies &policies) const;
    [[nodiscard]] Result<policy::Grant> read_grant(uint64_t id) const;
    // Removes each grant that hasn't been in "needed" for ten minutes, which outlasts any exec.
    void sweep_grants(const std::set<uint64_t> &needed) const;

    [[nodiscard]] Result<std::vector<PublishedMatch>> read_matches() const;

private:
    [[nodiscard]] std::string grants() const { return path_ + "/grants"; }

    std::string path_;
};

// The contents of the directory's file of matches.
Result<std::string> encode_matches(const RuntimeDir &directory, const Policies &policies);

} // namespace keywall::service
