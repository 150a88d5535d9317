// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/detailed/compile.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include <fmt/core.h>

#include "daemon/base/text.h"

namespace keywall::policy::detailed {
namespace {

// Structs and callbacks that name each other can multiply, so both of these are bounded.
constexpr size_t max_steps = 1'000'000;
constexpr size_t max_path = 32;

bool is_struct(const Rule &rule)
{
    return (rule.flags & KW_DETAIL_STRUCT) != 0;
}

bool is_written(const Rule &rule)
{
    return rule.kind == KW_RULE_OUT || rule.kind == KW_RULE_ROWS;
}

bool serves_a_callback(const Rule &rule)
{
    return is_written(rule) || is_struct(rule) || rule.kind == KW_RULE_SCRATCH ||
           rule.place == KW_PLACE_RESULT;
}

bool selects(const Rule &rule, const Rule &field)
{
    return rule.listed.contains(field.name) == rule.is_only;
}

// The way to a list of rules.
struct Path {
    std::vector<const Rules *> structs; // By their fields, the outermost first.
    size_t in_call = 0;                 // How many of the last are in the innermost call.
    bool call_writes = false;

    auto operator<=>(const Path &) const = default;
};

class Compiler {
public:
    Compiler(const Profile &profile, ProfileTables &tables) : profile_(profile), tables_(tables) {}

    [[nodiscard]] const auto &errors() const { return errors_; }

    // NOLINTBEGIN(misc-no-recursion): KW_MAX_NESTING and max_path bound it.
    kw_rules call(const Rules &rules, bool is_callback = false, Path path = {})
    {
        path.in_call = 0;
        path.call_writes = std::ranges::any_of(rules, [&](const Rule &r) { return writes(r, 0); });
        std::vector<kw_rule> records;
        for (const Rule &rule : rules) {
            if (take_step(rule) && (!is_callback || serves_a_callback(rule)))
                add(records, rule, path);
        }
        // Rules for one parameter share a copy, which the first of them makes.
        for (auto run = records.begin(), end = run; run != records.end(); run = end) {
            end = std::find_if(run, records.end(), [&](auto &r) { return r.place != run->place; });
            std::stable_sort(run, end, [](auto &a, auto &b) { return a.constant > b.constant; });
        }
        return tables_.share_rules(records);
    }

    void add(std::vector<kw_rule> &records, const Rule &rule, const Path &path)
    {
        // What the library reads may overlap what it writes, and must then share that copy.
        if (rule.kind == KW_RULE_IN && !is_struct(rule) && !path.call_writes &&
            (rule.flags & KW_DETAIL_KEPT) == 0)
            return;
        kw_rule record{};
        if (is_struct(rule)) {
            const auto fields = nest(rule, path);
            if (!fields || (rule.kind == KW_RULE_IN && fields->count == 0))
                return;
            record.nested = *fields;
        } else if (!rule.target.empty()) {
            record.nested = call(*profile_.callbacks.at(rule.target), true, path);
        }
        records.push_back(encode(rule, record));
    }

private:
    [[nodiscard]] const Struct *struct_of(const Rule &rule) const
    {
        return is_struct(rule) && !rule.pointee ? &profile_.structs.at(rule.target) : nullptr;
    }

    bool take_step(const Rule &rule, size_t cost = 1)
    {
        if (steps_ < max_steps && (steps_ += cost) >= max_steps)
            errors_.emplace(rule.position, "the structs and callbacks lead to each other in too "
                                           "many ways; give callbacks fewer rules for structs");
        return steps_ < max_steps;
    }

    bool writes(const Rule &rule, unsigned depth)
    {
        const Struct *target = struct_of(rule);
        if (is_written(rule) || target == nullptr || depth == KW_MAX_NESTING)
            return is_written(rule);
        return std::ranges::any_of(target->fields, [&](const Rule &field) {
            return take_step(field) && selects(rule, field) && writes(field, depth + 1);
        });
    }

    // Nothing if the rule is to be left out.
    std::optional<kw_rules> nest(const Rule &rule, Path path)
    {
        const Rules &fields = rule.pointee ? *rule.pointee : struct_of(rule)->fields;
        const size_t back = path.structs.end() - std::ranges::find(path.structs, &fields);
        // Through a callback, that is: the monitor knows a struct that is lent by its address.
        if (back > path.in_call)
            return std::nullopt;
        if (back != 0)
            return refuse(rule, quote(rule.target) + " leads back to itself; use \"_\" here");
        if (path.in_call == KW_MAX_NESTING || path.structs.size() == max_path)
            return refuse(rule, fmt::format("structs nest deeper than the limit of {}, or {} "
                                            "through callbacks",
                                            KW_MAX_NESTING, max_path));
        check_copied_size(rule);
        path.structs.push_back(&fields);
        path.in_call++;

        const std::tuple key(path, rule.is_only, rule.listed);
        if (const auto found = nested_.find(key); found != nested_.end())
            return found->second;
        if (!take_step(rule, max_path + rule.listed.size())) // For the key, which is stored.
            return std::nullopt;
        std::vector<kw_rule> records;
        for (const Rule &field : fields) {
            if (take_step(field) && selects(rule, field))
                add(records, field, path);
        }
        return nested_[key] = tables_.share_rules(records);
    }
    // NOLINTEND(misc-no-recursion)

    std::nullopt_t refuse(const Rule &rule, const std::string &why)
    {
        errors_.emplace(rule.position, fmt::format("{}: {}", rule.name, why));
        return std::nullopt;
    }

    void check_copied_size(const Rule &rule)
    {
        const Struct *target = struct_of(rule);
        if (rule.kind == KW_RULE_IN && target->size > KW_MAX_STRUCT_SIZE &&
            std::ranges::any_of(target->fields, [&](const Rule &field) {
                return take_step(field) && field.kind <= KW_RULE_HOOK && selects(rule, field);
            }))
            refuse(rule, fmt::format("an \"in\" struct with callbacks or hooks has at most {} "
                                     "bytes; use \"out\"",
                                     KW_MAX_STRUCT_SIZE));
    }

    kw_rule encode(const Rule &rule, kw_rule record)
    {
        record.place = rule.place;
        record.kind = rule.kind;
        record.measure = KW_MEASURE_DETAIL;
        record.operand = detail_of(rule);
        record.constant = rule.constant;
        record.source = rule.source;
        if (rule.pointee) {
            record.state = KW_STATE_NONE;
        } else if (const Struct *target = struct_of(rule)) {
            record.constant = target->size;
            record.state = (rule.flags & KW_DETAIL_KEPT) != 0 ? KW_STATE_IN_PLACE : target->state;
        }
        return record;
    }

    __u32 detail_of(const Rule &rule)
    {
        if (const auto found = details_.find(&rule); found != details_.end())
            return found->second;
        kw_detail detail{};
        detail.flags = rule.flags;
        detail.name = tables_.share_name(rule.name);
        if (const Struct *target = struct_of(rule)) {
            detail.cleanup = tables_.share_name(target->cleanup.value);
            if (target->is_unchecked && (rule.flags & KW_DETAIL_KEPT) == 0)
                detail.flags |= KW_DETAIL_UNCHECKED;
        }
        detail.when = tables_.share_expression(rule.when);
        detail.size = tables_.share_expression(rule.size);
        detail.count = tables_.share_expression(rule.count);
        detail.from = tables_.share_expression(rule.from);
        detail.upto = tables_.share_expression(rule.upto);
        detail.owner = tables_.share_expression(rule.owner);
        return details_[&rule] = tables_.share_detail(detail);
    }

    const Profile &profile_;
    ProfileTables &tables_;
    size_t steps_ = 0;
    std::map<const Rule *, __u32> details_;
    std::map<std::tuple<Path, bool, std::set<std::string>>, kw_rules> nested_;
    std::set<std::pair<Position, std::string>> errors_;
};

} // namespace

void check_nesting(const Profile &profile, Diagnostics &diagnostics)
{
    ProfileTables unused;
    Compiler compiler(profile, unused);
    for (const Prototype &function : profile.functions)
        compiler.call(function.rules);
    // Those that nothing names yet should be right too.
    for (const auto &[name, rules] : profile.callbacks)
        compiler.call(*rules, true);
    for (const auto &[name, described] : profile.structs) {
        std::vector<kw_rule> records;
        for (const Rule &field : described.fields)
            compiler.add(records, field, {{&described.fields}, 1, true});
    }
    for (const auto &[position, message] : compiler.errors())
        diagnostics.error(position, message);
}

void compile(const Profile &profile, const Callable &callable, ProfileTables &tables,
             std::vector<kw_rule> &lent)
{
    // Each prototype once, so that this takes no more steps than check_nesting() did.
    Compiler compiler(profile, tables);
    std::map<const Rules *, kw_rules> compiled{{nullptr, {}}};
    for (const auto &[name, rules] : callable) {
        const auto [found, is_new] = compiled.try_emplace(rules);
        if (is_new)
            found->second = compiler.call(*rules);
        tables.add_function(name, 0, found->second);
    }
    for (const Rule &rule : profile.lent)
        compiler.add(lent, rule, {});
}

} // namespace keywall::policy::detailed
