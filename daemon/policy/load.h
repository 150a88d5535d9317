// SPDX-License-Identifier: Apache-2.0
// From files to grants. keywalld, "keywall check" and "keywall run" all come this way.
#pragma once

#include <string>
#include <vector>

#include "daemon/policy/grant.h"
#include "daemon/policy/resolve.h"

namespace keywall::policy {

struct LoadedPolicy {
    Policy policy;
    std::vector<Match> matches;
    Grant grant; // Its id is 0 unless the policy governs processes.
    std::vector<ResolvedPath> paths{};
    std::string text{}; // Of its file.
};

// If there is any error, no policy in the set may be used.
struct PolicySet {
    std::vector<LoadedPolicy> policies;
    std::vector<Diagnostic> errors;
    std::vector<Diagnostic> notes; // What the admin should know, but stops nothing.
};

struct LoadOptions {
    std::string report_socket;
    bool has_pku = true;
    std::string units_root; // Put before systemd's directories.
};

// The installed policies: skips leftovers, and refuses files that others can write, and overlaps.
PolicySet load_directory(const std::string &directory, const LoadOptions &options);

// Files that the caller has named, whoever owns them. They are not compared with each other.
PolicySet load_files(const std::vector<std::string> &paths, const LoadOptions &options);

// A policy that has been loaded before, against the host as it is now. It is compared with no
// other.
PolicySet load_again(const LoadedPolicy &loaded, const LoadOptions &options, KeySet reserved_pkeys);

// A policy for containers, against one of them. On the host, such a policy has no matches, and its
// grant only shows what it asks for.
PolicySet load_in_container(const LoadedPolicy &loaded, const Root &root, KeySet reserved_pkeys,
                            ParsedProfiles &parsed);

// One file, for one program, whatever its "match" says.
PolicySet load_for_program(const std::string &path, const Program &program,
                           const LoadOptions &options);

} // namespace keywall::policy
