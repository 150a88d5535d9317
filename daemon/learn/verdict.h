// SPDX-License-Identifier: Apache-2.0
// What a trial says about one library.
#pragma once

#include <set>
#include <string>

#include "daemon/learn/trial.h"

namespace keywall::learn {

struct Verdict {
    Observed library;
    std::string mode;                 // A value of "outside", or empty if the library is left out.
    std::string reason;               // Why the mode is no stricter, or why there is none.
    std::set<std::string> allocators; // For a draft profile.
    double calls_per_second = 0;
    // The gates' expected share of the run's time.
    double pku_cost = 0;
    double mprotect_cost = 0;
};

// Without "writes_profiles", a library that needs a new profile is left out.
Verdict judge(const Observed &library, const Trial &trial, bool writes_profiles);

} // namespace keywall::learn
