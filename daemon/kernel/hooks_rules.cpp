// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks_rules.h"

#include <map>
#include <string_view>
#include <tuple>

#include "daemon/base/text.h"
#include "sdk/abi/container.h"

namespace keywall {
namespace {

using Key = std::tuple<kw_hook_rule_kind, std::uint64_t, std::string_view>;

Result<> check_name(const std::string &name)
{
    if (name.empty() || name.find('\0') != std::string::npos)
        return fail("{} is not a path or a unit", quote(name));
    if (name.size() > KW_RULE_NAME_MAX)
        return fail("{} is longer than the {} bytes that the hooks can match", quote(name),
                    KW_RULE_NAME_MAX);
    return {};
}

class Compiler {
public:
    Result<> add_monitor(const std::string &path, uid_t owner)
    {
        rules_[{KW_RULE_MONITOR, 0, path}].number = owner;
        return check_name(path);
    }

    Result<> add(const HookPolicy &policy)
    {
        const kw_hook_rule rule{policy.grant_id, policy_id(policy.name), policy.grant_flags, 0};
        const auto named = rules_.emplace(Key{KW_RULE_POLICY, rule.policy_id, {}}, rule).first;
        if (named->second.grant_id != rule.grant_id)
            return fail("another policy has the same name");
        if (policy.units.empty())
            return add_programs(policy, rule, 0);

        for (const auto &name : policy.units) {
            if (auto checked = check_name(name); !checked)
                return checked;
            kw_hook_rule &unit = rules_[{KW_RULE_UNIT, 0, name}];
            if (unit.number == 0)
                unit.number = ++units_;
            auto added = policy.programs.empty() ? claim(unit, rule, name)
                                                 : add_programs(policy, rule, unit.number);
            if (!added)
                return added;
            if ((policy.grant_flags & KW_RULE_HAS_KEYS) != 0)
                rules_.emplace(Key{KW_RULE_KEYS, unit.number, {}}, rule);
        }
        return {};
    }

    Result<> add(const HookContainer &container)
    {
        const HookPolicy &policy = container.policy;
        const kw_hook_rule rule{policy.grant_id, policy_id(policy.name), policy.grant_flags, 0};
        rules_.emplace(Key{KW_RULE_POLICY, rule.policy_id, {}}, rule);
        if ((policy.grant_flags & KW_RULE_HAS_KEYS) != 0)
            rules_.emplace(Key{KW_RULE_KEYS, container.cgroup, {}}, rule);
        return add_programs(policy, rule, container.cgroup);
    }

    // The hooks find a template only for an instance that no policy names. Its own rules win.
    void give_instances_their_templates()
    {
        std::multimap<std::uint64_t, std::uint32_t> instances; // By the template's number.
        for (const auto &[key, unit] : rules_) {
            const std::string_view name = std::get<2>(key);
            const std::string parent = std::string(name.substr(0, name.find('@'))) + "@.service";
            const auto found = rules_.find({KW_RULE_UNIT, 0, parent});
            if (std::get<0>(key) == KW_RULE_UNIT && name.find('@') != std::string_view::npos &&
                name.ends_with(".service") && found != rules_.end() && name != parent)
                instances.emplace(found->second.number, unit.number);
        }
        for (const auto &[key, rule] : instances.empty() ? decltype(rules_)() : rules_) {
            const auto &[kind, scope, name] = key;
            for (auto [each, end] = instances.equal_range(scope); each != end; ++each) {
                if (kind == KW_RULE_PROGRAM || kind == KW_RULE_KEYS)
                    rules_.emplace(Key{kind, each->second, name}, rule);
            }
        }
    }

    // After every add(), since these give way to all other rules.
    void add_spellings(const HookPolicy &policy)
    {
        const kw_hook_rule rule = rules_.at({KW_RULE_POLICY, policy_id(policy.name), {}});
        std::vector<std::uint32_t> units(policy.units.empty() ? 1 : 0);
        for (const auto &name : policy.units)
            units.push_back(rules_.at({KW_RULE_UNIT, 0, name}).number);
        for (const auto &path : policy.spellings) {
            for (const std::uint32_t unit : units) {
                if (check_name(path) && rules_.size() < max_hook_rules)
                    rules_.emplace(Key{KW_RULE_PROGRAM, unit, path}, rule);
            }
        }
    }

    [[nodiscard]] HookRules finish() const
    {
        HookRules result;
        result.keys.reserve(rules_.size());
        result.values.reserve(rules_.size());
        for (const auto &[key, rule] : rules_) {
            const auto &[kind, scope, name] = key;
            kw_rule_key &packed = result.keys.emplace_back(kw_rule_key{kind, scope, {}});
            name.copy(packed.name, KW_RULE_NAME_MAX);
            result.values.push_back(rule);
        }
        return result;
    }

private:
    static Result<> claim(kw_hook_rule &slot, kw_hook_rule rule, std::string_view name)
    {
        if (slot.grant_id != 0 && slot.policy_id != rule.policy_id)
            return fail("another policy also matches {}", quote(name));
        rule.number = slot.number;
        slot = rule;
        return {};
    }

    Result<> add_programs(const HookPolicy &policy, const kw_hook_rule &rule, std::uint64_t scope)
    {
        for (const auto &path : policy.programs) {
            if (auto checked = check_name(path); !checked)
                return checked;
            if (auto claimed = claim(rules_[{KW_RULE_PROGRAM, scope, path}], rule, path); !claimed)
                return claimed;
            if (rules_.size() > max_hook_rules)
                return fail("the policies match more than {} pairs of a program and a unit",
                            max_hook_rules);
        }
        return {};
    }

    std::map<Key, kw_hook_rule> rules_;
    std::uint32_t units_ = 0;
};

} // namespace

// FNV-1a. Running tasks hold these ids, so the function must not change between versions.
std::uint64_t policy_id(std::string_view name)
{
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const unsigned char byte : name)
        hash = (hash ^ byte) * 0x100000001b3;
    return hash;
}

Result<HookRules> compile_hook_rules(const std::vector<HookPolicy> &policies,
                                     const std::string &monitor, uid_t monitor_owner)
{
    Compiler compiler;
    if (auto added = compiler.add_monitor(monitor, monitor_owner); !added)
        return fail(added.error(), "the monitor");
    for (const auto &policy : policies) {
        if (auto added = compiler.add(policy); !added)
            return fail(added.error(), "policy {}", quote(policy.name));
    }
    for (const auto &policy : policies)
        compiler.add_spellings(policy);
    compiler.give_instances_their_templates();
    return compiler.finish();
}

Result<HookRules> compile_container_rules(const std::vector<const HookContainer *> &containers,
                                          uid_t monitor_owner)
{
    const std::string monitor = KW_CONTAINER_MONITOR;
    Compiler compiler;
    Result<> added = containers.empty() ? Result<>() : compiler.add_monitor(monitor, monitor_owner);
    for (const HookContainer *container : containers)
        added = added ? compiler.add(*container) : added;
    return added.map([&] { return compiler.finish(); });
}

} // namespace keywall
