// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <set>
#include <string>

#include "daemon/service/policies.h"

namespace keywall::service {

// What a set of policies has taken, which no other may take too.
class Claims {
public:
    void add(const InstalledPolicy &one);
    [[nodiscard]] bool clash_with(const InstalledPolicy &one) const;

private:
    std::set<std::string> names_;
    std::map<std::string, std::set<std::string>> units_; // By program.
    bool has_kernel_ = false;
};

} // namespace keywall::service
