// SPDX-License-Identifier: Apache-2.0
// A profile as its file states it: what a library's functions do with their pointers.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/policy/detailed/model.h"
#include "daemon/policy/field.h"
#include "daemon/policy/model.h"
#include "daemon/policy/profile_exports.h"
#include "sdk/abi/profile.h"

namespace keywall::policy {

struct Rule {
    unsigned place = 0; // As in struct kw_rule.
    Position position;
    kw_rule_kind kind = KW_RULE_IN;
    std::string name; // Of a struct or a callback.
    kw_measure measure = KW_MEASURE_NONE;
    unsigned operand = 0;
    std::string measurer; // For KW_MEASURE_CALL.
    uint32_t scale = 0;
    uint32_t constant = 0;
    uint32_t source = 0; // As in struct kw_rule.
};

struct Struct {
    uint32_t size = 0;
    uint16_t state = KW_STATE_UNKNOWN; // As in struct kw_rule.
    std::vector<Rule> fields;
};

struct Function {
    Position position;
    bool is_allocator = false;
    bool is_optional = false; // The library need not export it.
    bool is_callable = true;  // In a confined library.
    std::vector<Rule> rules{};
};

struct Profile {
    // These three are a version 1 file, or the "protect" section of a version 2 file.
    std::map<std::string, Struct> structs;
    std::map<std::string, std::vector<Rule>> callbacks;
    std::map<std::string, Function> functions;

    std::shared_ptr<const detailed::Profile> detailed; // Null in version 1.
    detailed::Callable callable;                       // Set by fit_profile().
    // For "reads: lent": the "lent" section, or what a simple version 1 file fits to. May be null.
    std::shared_ptr<const detailed::Profile> blind;
    detailed::Callable blind_callable;
    bool serves_protect = true;
};

// The result is of no use after an error.
Profile parse_profile(std::string_view bytes, Diagnostics &diagnostics);

// Checks the part that a domain of this kind uses against the library. It must come before
// compile_profiles(), and may follow a parse with errors.
void fit_profile(Profile &profile, const Exports &exports, kw_kind kind, Diagnostics &diagnostics);

// Reads a version 1 value such as "out int(3) * 8". The numbers in its size stay as written.
std::optional<Rule> parse_rule(const Field &field);

// The profiles of a domain's libraries as the monitor reads them. Empty if there are none.
std::string compile_profiles(const std::vector<const Profile *> &profiles, const Domain &domain);

} // namespace keywall::policy
