// SPDX-License-Identifier: Apache-2.0
// Finds a library's profile, and checks it against the library.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "daemon/policy/libraries.h"
#include "daemon/policy/profile.h"

namespace keywall::policy {

// The sonames of the libraries that have a shipped or an installed profile for "protect".
std::set<std::string> profiled_libraries();

// Parses a profile's text, and checks it against the library for a domain of this kind. The result
// is of no use after an error.
Profile read_profile(std::string_view bytes, const Library &library, kw_kind kind,
                     Diagnostics &diagnostics);

// By their text. Parsing is most of the work, and doesn't depend on the library.
using ParsedProfiles = std::map<std::string, Profile>;

// Remembers what it has read, so make a new one for each load of the policies.
class ProfileFinder {
public:
    // It takes from "parsed" and adds to it, unless that is null.
    explicit ProfileFinder(ParsedProfiles *parsed = nullptr);

    // SONAME.yaml, .yml or .json from the first of: profiles.d beside the policy,
    // /etc/keywall/profiles.d, and the shipped profiles. Null if there is none, if it has nothing
    // for a domain of this kind, or if it has errors, which are reported.
    const Profile *find(const Library &library, Diagnostics &policy,
                        kw_kind kind = KW_KIND_PROTECT);

    const std::string &compile(const std::vector<const Profile *> &profiles, const Domain &domain);

private:
    struct Checked {
        std::optional<Profile> profile;
        std::vector<Diagnostic> errors;
    };

    [[nodiscard]] Checked read(const Library &library, const std::string &local,
                               kw_kind kind) const;

    [[nodiscard]] Profile parse(const std::string &bytes, Diagnostics &diagnostics) const;

    ParsedProfiles *parsed_;
    std::string shipped_;
    std::map<std::tuple<std::string, std::string, kw_kind>, Checked> checked_;
    std::map<std::tuple<std::vector<const Profile *>, kw_kind, kw_outside, bool>, std::string>
        compiled_;
};

} // namespace keywall::policy
