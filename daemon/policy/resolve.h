// SPDX-License-Identifier: Apache-2.0
// Checks a policy against this host: its programs, units, libraries and CPU.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "daemon/policy/libraries.h"
#include "daemon/policy/model.h"
#include "daemon/policy/profile_files.h"
#include "daemon/policy/program.h"
#include "daemon/systemd/unit.h"

namespace keywall::policy {

// One way for a process to match a policy.
struct Match {
    std::string program; // Symlinks resolved.
    std::string unit;    // Empty for any.
    Position position;

    bool operator==(const Match &) const = default;
};

// A path that a compiled policy depends on.
struct ResolvedPath {
    std::string name;   // As in the policy or the unit, or where a soname was found.
    std::string target; // Symlinks resolved.
    bool is_program = false;

    bool operator==(const ResolvedPath &) const = default;
};

// Remembers what it has read, so make a new one for each load of the policies.
class Resolver {
public:
    // "units_root" is put before systemd's directories.
    explicit Resolver(const std::string &units_root = "", const Root &root = {},
                      ParsedProfiles *parsed = nullptr)
        : root_(root), units_(units_root), libraries_(root), profiles_(parsed)
    {
    }

    [[nodiscard]] const Root &root() const { return root_; }

    std::vector<Match> resolve_matches(const Policy &policy, Diagnostics &diagnostics);

    // The RUNPATH directories of the programs that match.
    std::vector<std::string> library_directories(const std::vector<Match> &matches);

    // Gives each library the name that it has in the grant. Searches "directories" first.
    void resolve_libraries(Policy &policy, const std::vector<std::string> &directories,
                           Diagnostics &diagnostics);

    // Those that it has resolved since the last call.
    std::vector<ResolvedPath> take_paths() { return std::exchange(paths_, {}); }

private:
    const Result<Program> &inspect(const std::string &path);
    Result<std::string> matchable(const std::string &path);
    void match_unit_alone(const Located<std::string> &unit, std::vector<Match> &matches,
                          Diagnostics &diagnostics);

    Root root_;
    systemd::UnitFiles units_;
    LibraryFinder libraries_;
    ProfileFinder profiles_;
    std::map<std::string, Result<Program>> programs_;
    std::vector<ResolvedPath> paths_;
};

// Whether the CPU has protection keys, and the kernel has switched them on.
bool cpu_has_pku();

// Refuses "backend: pku" unless "has_pku", and a confined library on any other back end.
void check_backend(const Policy &policy, bool has_pku, Diagnostics &diagnostics);

} // namespace keywall::policy
