// SPDX-License-Identifier: Apache-2.0
// Keeps the rules that matter to one domain: a function left with none costs a plain gate.
#include <algorithm>
#include <tuple>

#include "daemon/policy/blind/compile.h"
#include "daemon/policy/detailed/compile.h"
#include "daemon/policy/profile.h"

namespace keywall::policy {
namespace {

// Whose pointers a list of rules describes.
enum class Role {
    arguments,
    handed_out,   // A callback's arguments, or the fields of a struct that the program is shown.
    read_struct,  // The fields of an "in" argument.
    shared_struct // Those of an "out" argument.
};

bool hands_over_copies(const Profile &profile)
{
    return std::any_of(profile.functions.begin(), profile.functions.end(), [](const auto &entry) {
        return std::any_of(entry.second.rules.begin(), entry.second.rules.end(),
                           [](const Rule &rule) { return rule.kind == KW_RULE_OWN; });
    });
}

// A confined library isn't asked how much to copy.
bool can_be_confined(const Function &function)
{
    return function.is_callable &&
           std::none_of(function.rules.begin(), function.rules.end(), [](const Rule &rule) {
               return rule.kind == KW_RULE_OWN && rule.measure == KW_MEASURE_CALL;
           });
}

class Compiler {
public:
    explicit Compiler(const Domain &domain)
        : is_confined_(domain.kind == KW_KIND_CONFINE), is_blind_(domain.reads_lent),
          is_closed_(!is_confined_ && domain.outside == KW_OUTSIDE_NO_ACCESS)
    {
    }

    void add(const Profile &profile)
    {
        if (is_blind_) {
            blind::compile(*profile.blind, profile.blind_callable, tables_);
            if (profile.detailed)
                detailed::compile(*profile.detailed, {}, tables_, lent_);
            return;
        }
        if (is_confined_ && profile.detailed) {
            detailed::compile(*profile.detailed, profile.callable, tables_, lent_);
            return;
        }
        profile_ = &profile;
        has_copies_ = is_closed_ || hands_over_copies(profile);
        for (const auto &[name, function] : profile.functions) {
            if (is_confined_ && !can_be_confined(function))
                continue;
            const __u32 flags = function.is_allocator && !is_confined_ ? KW_FUNCTION_PUBLIC : 0;
            const kw_rules rules = emit(function.rules, Role::arguments);
            if (is_confined_ || flags != 0 || rules.count != 0)
                tables_.add_function(name, flags, rules);
        }
    }

    std::string finish()
    {
        if (!lent_.empty())
            tables_.add_function("", 0, tables_.add_rules(lent_));
        return tables_.finish();
    }

private:
    [[nodiscard]] bool matters(const Rule &rule, Role role, kw_rules nested) const
    {
        const bool is_cursor = rule.measure != KW_MEASURE_NONE && rule.kind <= KW_RULE_OUT;
        if (rule.kind >= KW_RULE_OWN)
            return true;
        if (role == Role::handed_out || rule.place == KW_PLACE_RESULT)
            return rule.kind == KW_RULE_OUT || (is_closed_ && rule.kind >= KW_RULE_IN);
        if (rule.kind <= KW_RULE_HOOK)
            return true;
        if (role == Role::read_struct)
            return false;
        if (role == Role::arguments)
            return nested.count != 0 || (rule.kind == KW_RULE_OUT ? is_confined_ : has_copies_);
        if (is_cursor || rule.kind == KW_RULE_OUT || rule.kind == KW_RULE_FIXED)
            return is_confined_;
        return is_closed_; // The library points the field at memory of its own.
    }

    // NOLINTBEGIN(misc-no-recursion): each role leads only to those further down the list.
    kw_rules nested_of(const Rule &rule, Role role)
    {
        if (rule.name.empty() || (rule.kind == KW_RULE_CALLBACK && role == Role::handed_out))
            return {};
        if (rule.kind == KW_RULE_CALLBACK)
            return emit(profile_->callbacks.at(rule.name), Role::handed_out);
        const auto &[size, state, fields] = profile_->structs.at(rule.name);
        if (role == Role::handed_out || rule.place == KW_PLACE_RESULT)
            return is_closed_ ? emit(fields, Role::handed_out) : kw_rules{};
        return emit(fields, rule.kind == KW_RULE_IN ? Role::read_struct : Role::shared_struct,
                    size);
    }

    kw_rules emit(const std::vector<Rule> &rules, Role role, unsigned struct_size = 0)
    {
        if (const auto found = emitted_.find({&rules, role}); found != emitted_.end())
            return found->second;
        const bool writes =
            is_confined_ && role == Role::arguments &&
            std::ranges::any_of(rules, [](const Rule &rule) { return rule.kind == KW_RULE_OUT; });
        std::vector<kw_rule> kept;
        for (const Rule &rule : rules) {
            const kw_rules nested = nested_of(rule, role);
            // What the library reads may overlap what it writes, and must then share that copy.
            const bool may_overlap =
                writes && rule.kind == KW_RULE_IN && rule.place != KW_PLACE_RESULT;
            if (!may_overlap && !matters(rule, role, nested))
                continue;
            kept.push_back(encode(rule, nested));
            if (rule.kind == KW_RULE_HOOK && role == Role::shared_struct)
                kept.back().operand = hook_number(struct_size, rule.place);
        }
        return emitted_[{&rules, role}] = tables_.add_rules(kept);
    }
    // NOLINTEND(misc-no-recursion)

    // A profile's structs of one size are taken for the same, as it is at different times.
    __u32 hook_number(unsigned struct_size, unsigned offset)
    {
        const __u32 next = hooks_.size() + 1;
        return hooks_
            .try_emplace({profile_, struct_size, offset}, next < KW_MAX_HOOK_FIELDS ? next : 0)
            .first->second;
    }

    kw_rule encode(const Rule &rule, kw_rules nested)
    {
        const bool is_struct = rule.kind != KW_RULE_CALLBACK && !rule.name.empty();
        kw_rule record{};
        record.place = rule.place;
        record.kind = rule.kind;
        record.measure = rule.measure;
        record.operand =
            rule.measure == KW_MEASURE_CALL ? tables_.add_name(rule.measurer) : rule.operand;
        record.scale = rule.scale;
        record.constant = is_struct ? profile_->structs.at(rule.name).size : rule.constant;
        record.nested = nested;
        record.state = is_struct ? profile_->structs.at(rule.name).state : 0;
        record.source = rule.source;
        return record;
    }

    bool is_confined_;
    bool is_blind_;
    bool is_closed_; // The program can't read the domain.
    const Profile *profile_ = nullptr;
    bool has_copies_ = false; // The program may give back a pointer into the mirror.
    std::map<std::tuple<const Profile *, unsigned, unsigned>, __u32> hooks_;
    ProfileTables tables_;
    std::vector<kw_rule> lent_; // For good, by version 2 profiles.
    std::map<std::tuple<const std::vector<Rule> *, Role>, kw_rules> emitted_;
};

} // namespace

std::string compile_profiles(const std::vector<const Profile *> &profiles, const Domain &domain)
{
    Compiler compiler(domain);
    for (const Profile *profile : profiles)
        compiler.add(*profile);
    return compiler.finish();
}

} // namespace keywall::policy
