// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/claims.h"

#include <algorithm>

namespace keywall::service {

void Claims::add(const InstalledPolicy &one)
{
    names_.insert(one.policy.name);
    has_kernel_ = has_kernel_ || one.policy.kernel;
    for (const policy::Match &match : one.matches)
        units_[match.program].insert(match.unit);
}

bool Claims::clash_with(const InstalledPolicy &one) const
{
    const auto overlaps = [&](const policy::Match &match) {
        const auto units = units_.find(match.program);
        return units != units_.end() && (match.unit.empty() || units->second.contains("") ||
                                         units->second.contains(match.unit));
    };
    return names_.contains(one.policy.name) || (has_kernel_ && one.policy.kernel) ||
           std::any_of(one.matches.begin(), one.matches.end(), overlaps);
}

} // namespace keywall::service
