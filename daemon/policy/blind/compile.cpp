// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/blind/compile.h"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

namespace keywall::policy::blind {
namespace {

using detailed::Rule;
using detailed::Rules;

// Whose memory a list of rules describes.
enum class Role { call, callback, lent, written, shown };

class Compiler {
public:
    Compiler(const detailed::Profile &profile, ProfileTables &tables)
        : profile_(profile), tables_(tables)
    {
    }

    [[nodiscard]] const auto &errors() const { return errors_; }

    // NOLINTBEGIN(misc-no-recursion): KW_MAX_NESTING bounds it.
    kw_rules list(const Rules &rules, Role role, const Rule &holder = {}, unsigned depth = 0)
    {
        const std::tuple key(&rules, role, holder.is_only, holder.listed, depth);
        if (const auto found = lists_.find(key); found != lists_.end())
            return found->second;
        std::vector<kw_rule> records;
        for (const Rule &rule : rules) {
            const bool is_selected =
                rule.kind == KW_RULE_HELD || holder.listed.contains(rule.name) == holder.is_only;
            if (is_selected && rule.kind != KW_RULE_FIXED && suits(rule, role))
                records.push_back(encode(rule, role, rules, depth));
        }
        return lists_[key] = tables_.share_rules(records);
    }

private:
    kw_rule encode(const Rule &rule, Role role, const Rules &siblings, unsigned depth)
    {
        kw_rule record{};
        kw_detail detail = detail_of(rule);
        record.place = rule.place;
        record.kind = rule.kind;
        record.measure = KW_MEASURE_DETAIL;
        record.constant = rule.constant;
        record.source = rule.source;
        const Role inner = role_within(rule, role);
        const Rules *nested = rule.pointee.get();
        if (rule.kind == KW_RULE_CALLBACK) {
            nested = profile_.callbacks.at(rule.target).get();
        } else if (!rule.target.empty()) {
            const detailed::Struct &target = profile_.structs.at(rule.target);
            record.constant = target.size;
            describe(detail, rule, target, inner);
            nested = &target.fields;
        }
        if (nested == &siblings && inner == Role::shown)
            detail.flags |= KW_DETAIL_RECURS;
        else if (nested != nullptr && depth == KW_MAX_NESTING)
            refuse(rule, fmt::format("structs and callbacks nest deeper than the limit of {}",
                                     KW_MAX_NESTING));
        else if (nested != nullptr)
            record.nested = list(*nested, inner, rule, depth + 1);
        record.operand = tables_.share_detail(detail);
        return record;
    }
    // NOLINTEND(misc-no-recursion)

    static Role role_within(const Rule &rule, Role role)
    {
        if (rule.kind == KW_RULE_CALLBACK)
            return Role::callback;
        if (role == Role::callback || role == Role::shown || rule.place == KW_PLACE_RESULT ||
            rule.kind == KW_RULE_OWN)
            return Role::shown;
        return rule.kind == KW_RULE_OUT ? Role::written : Role::lent;
    }

    bool suits(const Rule &rule, Role role)
    {
        const bool is_plain =
            rule.kind == KW_RULE_NUMBER || rule.kind == KW_RULE_RAW || rule.kind == KW_RULE_STRING;
        const bool is_cursor = (rule.flags & KW_DETAIL_CURSOR) != 0;
        if (role == Role::shown && ((!is_plain && rule.kind != KW_RULE_IN) || is_cursor))
            return refuse(rule, "in a struct that the library hands out, use a number, \"string\", "
                                "\"in\" or \"private\"");
        if (role == Role::lent &&
            (is_cursor || rule.kind == KW_RULE_HELD || rule.kind == KW_RULE_OWN ||
             rule.kind == KW_RULE_NEW || rule.kind == KW_RULE_FREES))
            return refuse(rule, "the library changes such a field, so lend its struct by \"out\"");
        if (rule.kind == KW_RULE_OWN && role == Role::written && !rule.target.empty() &&
            (rule.flags & KW_DETAIL_BLANK) == 0)
            return refuse(rule, "a struct can't go back in; add \"blank\"");
        return true;
    }

    void describe(kw_detail &detail, const Rule &rule, const detailed::Struct &target, Role role)
    {
        if (std::ranges::count(target.fields, KW_RULE_HELD, &Rule::kind) != 0)
            detail.flags |= KW_DETAIL_LASTS;
        detail.cleanup = tables_.share_name(target.cleanup.value);
        if (role == Role::shown && target.size > KW_MAX_SHOWN_SIZE)
            refuse(rule, fmt::format("a struct that the library hands out has at most {} bytes",
                                     KW_MAX_SHOWN_SIZE));
        if ((rule.flags & KW_DETAIL_LIST) == 0)
            return;
        detail.last = tables_.share_expression(target.last);
        if (target.last.empty())
            refuse(rule, "a list's struct needs \"last\"");
    }

    kw_detail detail_of(const Rule &rule)
    {
        kw_detail detail{};
        detail.flags = rule.flags;
        detail.name = tables_.share_name(rule.name);
        detail.when = tables_.share_expression(rule.when);
        detail.size = tables_.share_expression(rule.size);
        detail.count = tables_.share_expression(rule.count);
        detail.from = tables_.share_expression(rule.from);
        detail.upto = tables_.share_expression(rule.upto);
        detail.expected = tables_.share_expression(rule.owner);
        return detail;
    }

    bool refuse(const Rule &rule, const std::string &why)
    {
        errors_.emplace(rule.position, fmt::format("{}: {}", rule.name, why));
        return false;
    }

    const detailed::Profile &profile_;
    ProfileTables &tables_;
    std::map<std::tuple<const Rules *, Role, bool, std::set<std::string>, unsigned>, kw_rules>
        lists_;
    std::set<std::pair<Position, std::string>> errors_;
};

} // namespace

void check(const detailed::Profile &profile, Diagnostics &diagnostics)
{
    ProfileTables unused;
    Compiler compiler(profile, unused);
    for (const detailed::Prototype &function : profile.functions)
        compiler.list(function.rules, Role::call);
    for (const auto &[position, message] : compiler.errors())
        diagnostics.error(position, message);
}

void compile(const detailed::Profile &profile, const detailed::Callable &callable,
             ProfileTables &tables)
{
    Compiler compiler(profile, tables);
    for (const auto &[name, rules] : callable)
        tables.add_function(name, 0, compiler.list(*rules, Role::call));
}

} // namespace keywall::policy::blind
