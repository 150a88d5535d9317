// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/detailed/fit.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::policy::detailed {
namespace {

using Name = Located<std::string>;

// Each is tried on every export, or on every name that is missing.
constexpr size_t max_patterns = 1000;

bool is_pattern(const Name &name)
{
    return name.value.find('*') != std::string::npos;
}

bool matches(std::string_view pattern, std::string_view name)
{
    size_t star = pattern.find('*');
    if (star == std::string_view::npos || !name.starts_with(pattern.substr(0, star)))
        return pattern == name;
    name.remove_prefix(star);
    for (pattern.remove_prefix(star + 1); (star = pattern.find('*')) != std::string_view::npos;
         pattern.remove_prefix(star + 1)) {
        const size_t found = name.find(pattern.substr(0, star));
        if (found == std::string_view::npos)
            return false;
        name.remove_prefix(found + star);
    }
    return name.ends_with(pattern);
}

bool check_version(const std::vector<Name> &fits, const std::string &path, Diagnostics &diagnostics)
{
    constexpr std::string_view mark = ".so.";
    const std::string file = base_name(path);
    const size_t found = file.find(mark);
    const std::string version = found == std::string::npos ? "" : file.substr(found + mark.size());
    std::vector<std::string> wanted;
    for (const Name &name : fits) {
        if ((version + ".").starts_with(name.value + "."))
            return true;
        wanted.push_back(name.value);
    }
    if (!fits.empty())
        diagnostics.error(fits[0].position,
                          fmt::format("fits: the profile is for version {}, but {} {}; compare it "
                                      "with what \"keywall profile\" drafts for that library, and "
                                      "put a copy that fits in /etc/keywall/profiles.d",
                                      join(wanted, " or "), path,
                                      version.empty() ? "has none" : "is version " + version));
    return fits.empty();
}

bool check_pattern_count(const Profile &profile, Diagnostics &diagnostics)
{
    std::vector lists{&profile.entries, &profile.optional};
    for (const Prototype &function : profile.functions)
        lists.push_back(&function.names);
    size_t count = 0;
    for (const std::vector<Name> *names : lists) {
        for (const Name &name : *names) {
            if (is_pattern(name) && ++count == max_patterns + 1)
                diagnostics.error(
                    name.position,
                    fmt::format("more than the limit of {} names with \"*\"", max_patterns));
        }
    }
    return count <= max_patterns;
}

class Fitter {
public:
    Fitter(const Profile &profile, const Exports &exports, Diagnostics &diagnostics)
        : profile_(profile), exports_(exports), diagnostics_(diagnostics)
    {
        for (const Name &name : profile.optional)
            (is_pattern(name) ? optional_patterns_ : optional_names_).insert(name.value);
    }

    Callable fit()
    {
        // Whatever comes first here wins.
        for (const bool wants_patterns : {false, true}) {
            for (const auto &[names, rules] : profile_.functions) {
                for (const Name &name : names) {
                    if (is_pattern(name) == wants_patterns)
                        add(name, &rules);
                }
            }
        }
        for (const Name &name : profile_.entries)
            add(name, nullptr);
        for (const Name &name : profile_.optional) {
            if (profile_.has_own_optional && !is_pattern(name) && exports_.has(name.value) &&
                !callable_.contains(name.value))
                diagnostics_.error(name.position,
                                   fmt::format("optional: {} can't be called yet; list it under "
                                               "\"entries\" or \"functions\" too",
                                               quote(name.value)));
        }
        return std::move(callable_);
    }

private:
    [[nodiscard]] std::vector<std::string> exported_as(const Name &name) const
    {
        if (!is_pattern(name))
            return exports_.has(name.value) ? std::vector{name.value} : std::vector<std::string>();
        std::vector<std::string> found;
        // The empty name is taken: it holds what is lent for good.
        std::ranges::copy_if(exports_.names, std::back_inserter(found), [&](const auto &one) {
            return !one.empty() && matches(name.value, one);
        });
        return found;
    }

    [[nodiscard]] bool is_optional(const std::string &name) const
    {
        return optional_names_.contains(name) ||
               std::ranges::any_of(optional_patterns_,
                                   [&](const auto &pattern) { return matches(pattern, name); });
    }

    void add(const Name &name, const Rules *rules)
    {
        const std::vector<std::string> functions = exported_as(name);
        if (functions.empty() && !is_optional(name.value))
            exports_.require(name.value, name.position, diagnostics_);
        for (const std::string &function : functions) {
            if (callable_.emplace(function, rules).second && rules != nullptr)
                check_helpers(*rules);
        }
    }

    // The functions that the monitor calls for these rules must be there, even if optional.
    void check_helpers(const Rules &first)
    {
        for (std::vector waiting{&first}; !waiting.empty();) {
            const Rules *rules = waiting.back();
            waiting.pop_back();
            if (!checked_.insert(rules).second)
                continue;
            for (const Rule &rule : *rules) {
                if (const Rules *nested = check_helpers(rule))
                    waiting.push_back(nested);
            }
        }
    }

    // Returns the rules that it leads to, if any.
    const Rules *check_helpers(const Rule &rule)
    {
        for (const Terms *terms : rule.expressions()) {
            for (const Term &term : *terms) {
                if (term.kind == KW_TERM_CALL)
                    exports_.require(term.function, rule.position, diagnostics_);
            }
        }
        if (rule.target.empty())
            return rule.pointee.get();
        if (rule.kind == KW_RULE_CALLBACK)
            return profile_.callbacks.at(rule.target).get();
        const Struct &target = profile_.structs.at(rule.target);
        if (!target.cleanup.value.empty() && cleaned_.insert(&target).second)
            exports_.require(target.cleanup.value, target.cleanup.position, diagnostics_);
        return &target.fields;
    }

    const Profile &profile_;
    const Exports &exports_;
    Diagnostics &diagnostics_;
    std::set<std::string> optional_names_, optional_patterns_;
    Callable callable_;
    std::set<const Rules *> checked_;
    std::set<const Struct *> cleaned_;
};

} // namespace

Callable fit(const Profile &profile, const Exports &exports, Diagnostics &diagnostics)
{
    if (!check_version(profile.fits, exports.path, diagnostics) ||
        !check_pattern_count(profile, diagnostics))
        return {};
    return Fitter(profile, exports, diagnostics).fit();
}

} // namespace keywall::policy::detailed
