// SPDX-License-Identifier: Apache-2.0
// Collects the parts of a struct kw_profile, and lays them out.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sdk/abi/profile.h"

namespace keywall::policy {

// As struct kw_term.
struct Term {
    kw_term_kind kind = KW_TERM_CONSTANT;
    int32_t value = 0;
    int8_t width = 0;
    uint16_t count = 0;
    std::string function{};
};

// An expression in postfix order, without its KW_TERM_END. Empty for none.
using Terms = std::vector<Term>;

// What these return goes into the records in place of an offset, and finish() turns it into one.
// Those named "share" store equal things once, and give 0 for what is empty.
class ProfileTables {
public:
    // For a rule's operand.
    __u32 add_name(const std::string &name);
    __u32 share_detail(const kw_detail &detail);
    // For a detail.
    __u32 share_name(const std::string &name);
    __u32 share_expression(const Terms &terms);

    kw_rules add_rules(const std::vector<kw_rule> &rules);
    kw_rules share_rules(const std::vector<kw_rule> &rules);
    // The first of a name wins.
    void add_function(const std::string &name, __u32 flags, kw_rules rules);

    // Empty if there is no function.
    [[nodiscard]] std::string finish() const;

private:
    std::map<std::string, kw_function> functions_;
    std::vector<kw_rule> rules_;
    std::vector<kw_detail> details_;
    std::vector<kw_term> terms_;
    std::string names_;
    // Each by its bytes.
    std::map<std::string, __u32> shared_names_, shared_expressions_, shared_details_;
    std::map<std::string, kw_rules> shared_rules_;
};

} // namespace keywall::policy
